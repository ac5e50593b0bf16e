#include "cli/source_cache.h"

#include <fmt/core.h>

#include "cli/console.h"

namespace prof::cli {

std::vector<Option> SourceOptions::options() {
  return {{"--source-path", "DIR", "Also look for the source in this tree", &folders}};
}

const std::vector<std::string>* SourceCache::read(const SourceFile& file, ModuleId module) {
  const auto [entry, is_new] = files_.try_emplace(file.path);
  std::optional<SourceText>& text = entry->second;
  if (is_new) {
    const auto symbols = profile_.symbols.find(module);
    text =
        find_source(file, options_.folders, symbols == profile_.symbols.end() ? 0 : symbols->second.built_unix_seconds);
    if (text && !text->doubt.empty())
      print_warning(fmt::format("{} may not be the source that was compiled: {}", text->path, text->doubt));
  }
  return text ? &text->lines : nullptr;
}

}  // namespace prof::cli
