#include "symbolize/resolve.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "core/base/text/function_name.h"
#include "symbolize/locate/search.h"

namespace prof {
namespace {

std::vector<FoundLocation> lookup(const ModuleNames& names, std::uint64_t address) {
  for (const auto& source : names.sources) {
    if (std::vector<FoundLocation> found = source->lookup(address); !found.empty()) return found;
  }
  return {};
}

// Templates can make a name of any length.
std::string within_limit(const std::string& name) {
  constexpr std::size_t longest = 64 << 10;
  return name.size() <= longest ? name : name.substr(0, longest) + "...#" + hash_of_name(name);
}

// Adds files and functions to a module's tables, each once.
class SymbolInterner {
 public:
  explicit SymbolInterner(ModuleSymbols& symbols) : symbols_(symbols) {}

  std::optional<SourceFileId> intern(const SourceFile& file) {
    if (file.path.empty()) return std::nullopt;
    const auto [entry, is_new] = files_.try_emplace(file.path);
    if (is_new) entry->second = symbols_.files.add(file);
    if (!file.checksum.empty()) symbols_.files[entry->second] = file;
    return entry->second;
  }

  SymbolId intern(const FoundFunction& function) {
    const auto [entry, is_new] = functions_.try_emplace(function.name + '\0' + function.key);
    if (is_new)
      entry->second = symbols_.symbols.add({.name = within_limit(function.name), .is_label = function.is_label});
    Symbol& symbol = symbols_.symbols[entry->second];
    if (!symbol.file) {
      symbol.file = intern(function.file);
      symbol.line = function.line;
    }
    if (symbol.size == 0) {
      symbol.start = function.start;
      symbol.size = function.size;
      symbol.folded_with.resize(function.folded_with.size());
      std::ranges::transform(function.folded_with, symbol.folded_with.begin(), within_limit);
    }
    return entry->second;
  }

 private:
  ModuleSymbols& symbols_;
  std::unordered_map<std::string, SourceFileId> files_;
  std::unordered_map<std::string, SymbolId> functions_;
};

// One address in each function, or nothing if there are more than `limit`.
std::optional<std::vector<std::uint64_t>> function_addresses(const ModuleNames& names, std::uint64_t limit) {
  if (limit == 0 || names.sources.empty()) return std::nullopt;
  std::vector<std::uint64_t> addresses;
  // The last sources are the cheapest to list, so a module that is too large is seen before its DWARF is read.
  for (const auto& source : std::views::reverse(names.sources)) {
    const std::vector<std::uint64_t> more = source->function_addresses();
    addresses.insert(addresses.end(), more.begin(), more.end());
    std::ranges::sort(addresses);
    addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    if (addresses.size() > limit) return std::nullopt;
  }
  return addresses;
}

// Debug information is read a unit at a time, as addresses need it. A request with no addresses asks only whether the
// module has names, so a few functions are looked up to find out whether split DWARF's files are missing.
void look_up_some_functions(const ModuleNames& names) {
  constexpr std::size_t most_looked_up = 16;
  if (names.sources.empty()) return;
  const std::vector<std::uint64_t> addresses = names.sources.back()->function_addresses();
  for (std::size_t index = 0; index < addresses.size(); index += addresses.size() / most_looked_up + 1)
    lookup(names, addresses[index]);
}

// Notes that a server would have been asked.
struct AbsentFetcher final : Fetcher {
  mutable bool was_wanted = false;

  std::string cache_folder() const override { refuse(); }
  std::string debuginfod_cache_folder() const override { refuse(); }
  void download(const std::string& /*server*/, const std::string& /*file*/, const std::string& /*to*/,
                Patience /*patience*/) override {
    refuse();
  }
  std::string ask_debuginfod(const std::string& /*servers*/, const std::string& /*build_id*/,
                             Patience /*patience*/) override {
    refuse();
  }
  [[noreturn]] void refuse() const {
    was_wanted = true;
    throw Error("no server is asked yet");
  }
};

ModuleNames find_names(const SymbolRequest& request, Fetcher* fetcher) {
  switch (request.module.kind()) {
    case ModuleKind::Elf:
      return find_elf_names(request, fetcher);
    case ModuleKind::Pe:
      return find_pe_names(request, fetcher);
    case ModuleKind::Kernel:
      return find_kernel_names(request);
    case ModuleKind::Jit:
      return find_jit_names(request);
    case ModuleKind::Unknown:
    case ModuleKind::Probes:
    case ModuleKind::Unseen:
    case ModuleKind::Runtime:
      break;
  }
  return {};
}

// The path by which the recorder holds a container's root means nothing to the user.
void show_target_root(ModuleSymbols& symbols, const std::string& root) {
  const auto show = [&](std::string& text) {
    if (const std::size_t at = text.find(root + '/'); at != std::string::npos)
      text.replace(at, root.size(), "[target's root]");
  };
  if (root.empty()) return;
  show(symbols.source);
  show(symbols.advice);
  for (FailedAttempt& attempt : symbols.tried) show(attempt.path);
}

ModuleSymbols symbols_from(const ModuleNames& names, const SymbolRequest& request) {
  ModuleSymbols symbols{names.status, names.source, names.tried, names.advice, names.built_unix_seconds};
  SymbolInterner interner(symbols);

  for (const std::uint64_t address : request.addresses) {
    for (const FoundLocation& found : lookup(names, address)) {
      symbols.locations[address].push_back({interner.intern(found.function), interner.intern(found.file), found.line});
    }
  }
  if (request.addresses.empty() && request.module.kind() == ModuleKind::Elf) look_up_some_functions(names);
  if (const auto addresses = function_addresses(names, request.function_list_limit)) {
    symbols.lists_every_function = true;
    for (const std::uint64_t address : *addresses) {
      if (const auto found = lookup(names, address); !found.empty()) interner.intern(found.back().function);
    }
  }
  constexpr std::size_t most_listed = 20;
  const std::vector<FailedAttempt>& missed = *names.late_failures;
  std::copy_n(missed.begin(), std::min(missed.size(), most_listed), std::back_inserter(symbols.tried));
  if (!missed.empty()) {
    symbols.advice =
        "it was built with -gsplit-dwarf, and inlined functions are missing without its .dwo or .dwp files: name their "
        "folder with --symbol-path";
  }
  show_target_root(symbols, request.held.root);
  return symbols;
}

}  // namespace

void Resolver::prepare(const SymbolRequest& request) {
  drop_if_changed();
  if (!prepared_) {
    AbsentFetcher fetcher;
    ModuleNames names = find_names(request, &fetcher);
    if (fetcher.was_wanted) return;
    source_time_ = modified_unix_seconds(names.source);
    prepared_ = std::move(names);
  }
  symbols_from(*prepared_, request);
}

ModuleSymbols Resolver::resolve(const SymbolRequest& request, Fetcher* fetcher) {
  drop_if_changed();
  return prepared_ ? symbols_from(*prepared_, request) : symbols_from(find_names(request, fetcher), request);
}

// The file is mapped, so another build that was copied over it would show through.
void Resolver::drop_if_changed() {
  if (prepared_ && modified_unix_seconds(prepared_->source) != source_time_) prepared_.reset();
}

}  // namespace prof
