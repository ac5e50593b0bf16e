#include "cli/source_cache.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "core/base/text/path.h"
#include "core/base/text/replace.h"

namespace prof::cli {

std::vector<Option> SourceOptions::options() {
  return {{"--source-path", "DIR", "Also look for the source in this tree", &folders},
          {"--source-encoding", "NAME", "Of source with no byte order mark, such as windows-1252 (default UTF-8)",
           &encoding}};
}

SourceCache::SourceCache(const Profile& profile, SourceOptions options)
    : profile_(profile), options_(std::move(options)) {
  if (options_.encoding.empty()) options_.encoding = "UTF-8";
  platform::check_source_encoding(options_.encoding);
  for (const std::string& folder : options_.folders) {
    // The search takes either kind of slash on both systems.
    if (std::error_code ignored; !std::filesystem::is_directory(to_native_path(replaced(folder, "\\", "/")), ignored))
      print_warning(fmt::format("--source-path {} is not a folder", folder));
  }
}

const std::vector<std::string>* SourceCache::read(const SourceFile& file, ModuleId module) {
  File* const source = load(file, module);
  if (!source) return nullptr;
  const auto& [found, text, was_reported] = *source;
  if (!was_reported && !found.doubt.empty())
    print_warning(fmt::format("{} may not be the source that was compiled: {}", found.path, found.doubt));
  if (!was_reported && text.first_bad_line != 0) {
    print_note(fmt::format("{} has bytes that are not {} text, first on line {}; they are shown as \\xNN. {}",
                           found.path, text.encoding, text.first_bad_line,
                           text.has_byte_order_mark
                               ? "Its byte order mark names that encoding, and overrides --source-encoding"
                               : "Name its encoding with --source-encoding, such as windows-1252 or utf-16le"));
  }
  source->was_reported = true;
  return &text.lines;
}

SourceCache::File* SourceCache::load(const SourceFile& file, ModuleId module) {
  const auto [entry, is_new] = files_.try_emplace({file.path, file.checksum});
  std::optional<File>& source = entry->second;
  if (is_new) {
    const auto symbols = profile_.symbols.find(module);
    const std::int64_t built = symbols == profile_.symbols.end() ? 0 : symbols->second.built_unix_seconds;
    if (std::optional<FoundSource> found = find_source(file, options_.folders, built)) {
      platform::SourceText text = platform::decode_source(found->bytes, options_.encoding);
      source = File{std::move(*found), std::move(text)};
    }
  }
  return source ? &*source : nullptr;
}

}  // namespace prof::cli
