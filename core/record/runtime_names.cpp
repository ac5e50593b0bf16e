#include "core/record/runtime_names.h"

#include <functional>

namespace prof {
namespace {

// The result fits a JavaScript number, as the readers of some exports need.
std::uint64_t combined(std::uint64_t hash, std::uint64_t more) {
  constexpr int spare_bits = 12;
  return MixedHash()(MixedHash()(hash) + more) >> spare_bits;
}

}  // namespace

Frame RuntimeNames::frame_of(const RuntimeModule& module, const RuntimeFrame& named) {
  const auto [entry, is_new_module] = modules_.try_emplace(module.path);
  KnownModule& known = entry->second;
  if (is_new_module) {
    known.id = interner_.intern(module.module());
    profile_.symbols[known.id] = module.verdict;
  }

  const std::hash<std::string> hash;
  const std::uint64_t function = combined(combined(hash(named.function), hash(named.file.path)), named.function_line);
  const Frame frame{known.id, combined(function, named.line)};
  ModuleSymbols& symbols = profile_.symbols[known.id];
  std::vector<Location>& locations = symbols.locations[frame.address];
  if (!locations.empty()) return frame;

  std::optional<SourceFileId> file;
  if (!named.file.path.empty()) {
    const auto [file_entry, is_new] = known.files.try_emplace(named.file.path);
    if (is_new) file_entry->second = symbols.files.add(named.file);
    file = file_entry->second;
  }
  const auto [symbol, is_new] = known.functions.try_emplace(function);
  if (is_new) symbol->second = symbols.symbols.add({named.function, file, named.function_line, function});
  locations.push_back({symbol->second, named.line > 0 ? file : std::nullopt, named.line});
  return frame;
}

}  // namespace prof
