#include "cli/trusted_sources.h"

#include <fmt/core.h>

#include "cli/child_symbolizer.h"
#include "core/report/view.h"
#include "platform/file_status.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/locate/search.h"

namespace prof::cli {

TrustedSources::TrustedSources(const Profile& profile, const std::string& recording, SourceOptions options)
    : profile_(profile),
      cache_(profile, std::move(options)),
      trust_(profile, platform::file_status(recording), *this) {}

PageSource TrustedSources::read(const SourceFile& file, ModuleId module) {
  const SourceCache::File* source = cache_.find(file, module);
  if (!source || source->text.lines.empty()) return {};
  const FoundSource& found = source->found;
  const SourceVerdict verdict =
      trust_.judge(file, module, {found.matches_checksum, found.is_in_source_path, source->text.lines.front()});
  if (!verdict.is_trusted) {
    if (!used_.contains(found.path)) refused_.try_emplace(found.path, verdict.reason);
    return {};
  }
  // One module can vouch for a header that another cannot.
  used_.insert(found.path);
  refused_.erase(found.path);
  return {cache_.read(file, module), found.doubt, fmt::format("{}: {}", found.path, verdict.reason)};
}

std::vector<std::string> TrustedSources::notes() const {
  if (refused_.empty()) return {};
  std::vector<std::string> notes{
      fmt::format("the page leaves out {} that the recording names; --source-path DIR vouches for the source in a tree",
                  counted(refused_.size(), "file"))};
  for (const auto& [path, reason] : refused_) notes.push_back(fmt::format("  {}: {}", path, reason));
  return notes;
}

std::optional<FileStatus> TrustedSources::status(ModuleId module) {
  const auto [entry, is_new] = binaries_.try_emplace(module);
  std::optional<Binary>& binary = entry->second;
  const Module& recorded = profile_.modules[module];
  if (is_new && !is_network_path(recorded.path)) {
    try {
      const std::optional<FileStatus> file = platform::file_status(recorded.path);
      Module local = describe_binary(recorded.path);
      if (file && is_same_build(local, recorded)) binary = Binary{std::move(local), *file};
    } catch (const Error&) {
      return std::nullopt;  // no binary is there
    }
  }
  return binary ? std::optional(binary->status) : std::nullopt;
}

bool TrustedSources::names_source(ModuleId module, const std::string& path) {
  Binary& binary = binaries_.at(module).value();
  if (!binary.source_paths) {
    // Only the addresses come from the recording, which could otherwise point to a debug file of its own.
    SymbolRequest request{.module = binary.module};
    for (const auto& entry : profile_.symbols.at(module).locations) request.addresses.push_back(entry.first);
    const ModuleSymbols symbols = ChildSymbolizer(/*is_offline=*/true).resolve(request).value_or(ModuleSymbols{});
    binary.source_paths.emplace();
    for (const SourceFile& file : symbols.files) binary.source_paths->insert(file.path);
  }
  return binary.source_paths->contains(path);
}

}  // namespace prof::cli
