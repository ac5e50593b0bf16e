#include "symbolize/runtime/jit/jit_symbols.h"

#include <algorithm>

#include "symbolize/debug_info/demangle.h"

namespace prof {
namespace {

// One function took another's place, at a time that is not known exactly.
constexpr const char* replaced_name = "[jit] [being replaced]";
constexpr const char* unlisted_name = "[jit] [not listed]";

// A mangled name can refer to its own parts, and double in length each time. Every such reference has an underscore.
std::string shown_name(const std::string& name) {
  constexpr int most_references = 24;
  return name.starts_with("_Z") && std::ranges::count(name, '_') <= most_references ? demangle(name) : name;
}

}  // namespace

void JitSymbolsBuilder::add(const JitList& list, Jitdump* jitdump, std::span<const std::uint64_t> addresses) {
  const std::vector<std::vector<const JitFunction*>> histories = list.histories(addresses);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    std::span<const JitFunction* const> history = histories[index];
    while (history.size() > 1 && history[1]->latest <= start_) history = history.subspan(1);
    if (!history.empty() && !symbols_.locations.contains(addresses[index]))
      add_history(addresses[index], history, jitdump);
  }
}

void JitSymbolsBuilder::add_history(std::uint64_t address, std::span<const JitFunction* const> history,
                                    Jitdump* jitdump) {
  std::vector<EarlierCode> earlier;
  const JitFunction* present = history.front();
  Location location = present ? locate(*present, address, jitdump) : Location{symbol_for(unlisted_name, {})};
  const auto is_later = [&](TimePoint time) {
    return time > start_ + (earlier.empty() ? Nanoseconds{} : earlier.back().until);
  };
  const auto change_at = [&](TimePoint time, const Location& next) {
    if (is_later(time)) earlier.push_back({time - start_, location});
    location = next;
  };
  const auto drop_if_gone_before = [&](TimePoint time) {
    if (present && present->gone_by < time) change_at(present->gone_by, {symbol_for(unlisted_name, {})});
  };
  for (const JitFunction* function : history.subspan(1)) {
    drop_if_gone_before(function->earliest);
    present = function;
    const Location next = locate(*function, address, jitdump);
    if (next == location) continue;
    if (function->earliest < function->latest) change_at(function->earliest, {symbol_for(replaced_name, {})});
    change_at(function->latest, next);
  }
  drop_if_gone_before(TimePoint::max());
  symbols_.locations[address] = {location};
  if (!earlier.empty()) symbols_.earlier_code[address] = std::move(earlier);
}

Location JitSymbolsBuilder::locate(const JitFunction& function, std::uint64_t address, Jitdump* jitdump) {
  const SymbolId id = symbol_for(function.name.empty() ? unlisted_name : function.name, function.range);
  if (!jitdump) return {id};
  const auto [entry, is_new] = lines_.try_emplace({jitdump, function.lines_record});
  if (is_new) entry->second = jitdump->lines_of(function);
  const JitLines& lines = entry->second;
  const auto location_of = [&](const JitLines::Line& line) {
    const std::string& file = lines.files.at(line.file);
    return line.line > 0 && !file.empty() ? Location{id, file_for(file), line.line} : Location{id};
  };

  if (Symbol& symbol = symbols_.symbols[id]; !symbol.file && !lines.lines.empty()) {
    const Location first = location_of(lines.lines.front());
    symbol.file = first.file;
    symbol.line = first.line;
  }
  const auto after = std::ranges::upper_bound(lines.lines, address - function.range.start, {}, &JitLines::Line::offset);
  return after == lines.lines.begin() ? Location{id} : location_of(*std::prev(after));
}

// A runtime compiles a hot function several times, to different addresses. All those copies are one row in a report.
SymbolId JitSymbolsBuilder::symbol_for(const std::string& name, AddressRange range) {
  const auto [entry, is_new] = symbols_by_name_.try_emplace(name);
  if (is_new) {
    entry->second =
        symbols_.symbols.add({.name = shown_name(name), .start = range.start, .size = range.size(), .is_label = true});
  }
  return entry->second;
}

SourceFileId JitSymbolsBuilder::file_for(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) entry->second = symbols_.files.add({path});
  return entry->second;
}

}  // namespace prof
