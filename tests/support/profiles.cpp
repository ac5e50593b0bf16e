#include "tests/support/profiles.h"

#include <algorithm>
#include <map>

#include "core/base/text/split.h"
#include "core/profile/interner.h"
#include "core/store/writer.h"

namespace prof::test {
namespace {

class Builder {
 public:
  explicit Builder(Profile& profile) : profile_(profile), interner_(profile) {
    profile.processes.add({Pid{100}, "host"});
  }

  void add(std::string_view text, int count) {
    const std::size_t at = text.find('@');
    const ThreadId thread = thread_named(std::string(at == std::string_view::npos ? "main" : text.substr(0, at)));
    StackId stack = whole_root;
    for (const std::string_view frame : split(text.substr(at + 1), ';')) {
      stack = frame == "..." ? truncated_root : interner_.intern(Stack{stack, frame_of(frame)});
    }
    for (; count > 0; --count) {
      profile_.samples.push_back(
          {profile_.totals.duration, Nanoseconds(std::chrono::milliseconds(1)).count(), thread, stack});
      profile_.totals.duration += std::chrono::milliseconds(1);
    }
  }

 private:
  ThreadId thread_named(const std::string& name) {
    const auto [entry, is_new] = threads_.try_emplace(name);
    if (is_new) entry->second = profile_.threads.add({ProcessId{}, static_cast<Tid>(99 + threads_.size()), name});
    return entry->second;
  }

  FrameId frame_of(std::string_view text) {
    const auto [entry, is_new] = frames_.try_emplace(std::string(text));
    if (!is_new) return entry->second;
    const std::size_t mark = text.find('!');
    const std::string name(mark == std::string_view::npos ? "host" : text.substr(0, mark));
    const ModuleId module = interner_.intern(Module{ElfOrigin{.build_id = "ab"}, "/opt/" + name});
    ModuleSymbols& symbols = profile_.symbols[module];
    symbols.status = SymbolStatus::Full;
    if (symbols.files.empty()) symbols.files.add({"/src/" + name + ".cpp"});

    text.remove_prefix(mark + 1);
    const std::size_t colon = text.find_last_not_of("0123456789");
    const bool has_line = colon != std::string_view::npos && text[colon] == ':';
    std::vector<Location> chain;
    for (const std::string_view function : split(text.substr(0, has_line ? colon : text.size()), '>')) {
      const auto [symbol, is_first] = symbols_.try_emplace({module, chain.empty(), std::string(function)});
      if (is_first) {
        const std::uint64_t size = chain.empty() ? 0x1000 : 0;
        symbol->second =
            symbols.symbols.add({std::string(function), SourceFileId{}, 1, size * (symbols.symbols.size() + 1), size});
      }
      chain.insert(chain.begin(), {symbol->second, SourceFileId{}, 2});
    }
    if (has_line) chain.front().line = std::stoi(std::string(text.substr(colon + 1)));
    const std::uint64_t start = symbols.symbols[chain.back().symbol].start;
    const std::uint64_t address = start + 2 * places_[{module, start}]++;
    symbols.locations[address] = chain;
    return entry->second = interner_.intern(Frame{module, address, start});
  }

  Profile& profile_;
  Interner interner_;
  std::map<std::string, ThreadId> threads_;
  std::map<std::string, FrameId> frames_;
  std::map<std::tuple<ModuleId, bool, std::string>, SymbolId> symbols_;
  std::map<std::pair<ModuleId, std::uint64_t>, std::uint64_t> places_;
};

}  // namespace

Profile profile_of(const Stacks& stacks) {
  Profile profile{.info = {.sampler = "made-up",
                           .command = {"./host", "song.wav"},
                           .started_unix_seconds = 1'700'000'000,
                           .rate_hz = 1000}};
  Builder builder(profile);
  for (const auto& [text, count] : stacks) builder.add(text, count);
  return profile;
}

Stacks random_stacks(std::mt19937& random) {
  const auto below = [&](unsigned end) { return static_cast<unsigned>(random() % end); };
  const std::vector<std::string> modules{"host!h", "libfoo.so!f", "libbar.so!b"};
  Stacks stacks{{"host!h0;libfoo.so!f0;libbar.so!b0", 1}};
  for (unsigned left = 1 + below(40); left > 0; --left) {
    std::string text = "t" + std::to_string(below(3)) + (below(8) == 0 ? "@...;" : "@");
    for (unsigned depth = 1 + below(12); depth > 0; --depth) {
      text += modules[below(3)] + std::to_string(below(4));
      if (below(4) == 0) text += ">i" + std::to_string(below(2));
      text += ":" + std::to_string(1 + below(3)) + (depth > 1 ? ";" : "");
    }
    stacks.emplace_back(text, 1 + below(30));
  }
  return stacks;
}

std::string recording_of(const Profile& profile) {
  MemorySink sink;
  store::write(profile, sink);
  return sink.bytes;
}

}  // namespace prof::test
