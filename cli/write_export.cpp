#include "cli/write_export.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/trusted_sources.h"
#include "core/export/html.h"
#include "platform/output_file.h"

namespace prof::cli {
namespace {

// With `permissions_of`, the file gets the permissions of that other file.
void write_result(const Export& result, const std::string& path, const std::optional<std::string>& permissions_of) {
  if (path.empty()) {
    print(result.bytes);
  } else {
    platform::OutputFile file(path, permissions_of ? platform::Access::OwnerOnly : platform::Access::Usual,
                              platform::OutputFile::Earlier::Replace);
    file.write(result.bytes);
    if (permissions_of) file.take_permissions_of(*permissions_of);
    file.publish();
    print_status(fmt::format("wrote {} ({} KB)", path, (result.bytes.size() + 999) / 1000));
  }
  for (const std::string& note : result.notes) print_note(note);
}

}  // namespace

void write_page(const Selection& selection, const std::string& recording, const std::optional<SourceOptions>& source,
                const std::string& path) {
  if (!source) return write_result(to_html(selection, ReadPageSource{}), path, recording);
  TrustedSources sources(selection.profile(), recording, *source);
  const ReadPageSource read = [&](const SourceFile& file, ModuleId module) { return sources.read(file, module); };
  write_result(to_html(selection, read), path, recording);
  for (const std::string& note : sources.notes()) print_note(note);
}

void write_export(const Export& result, const std::string& path) { write_result(result, path, std::nullopt); }

}  // namespace prof::cli
