#include "cli/write_export.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/source_cache.h"
#include "platform/output_file.h"

namespace prof::cli {

Export page_with_source(const Selection& selection, const std::vector<std::string>& source_paths) {
  SourceCache sources(selection.profile(), source_paths);
  return to_html(selection, [&](const SourceFile& file, ModuleId module) { return sources.read(file, module); });
}

void write_export(const Export& result, const std::string& path) {
  if (path.empty()) {
    print(result.bytes);
  } else {
    platform::OutputFile file(path, platform::Access::Usual, platform::OutputFile::Earlier::Replace);
    file.write(result.bytes);
    file.publish();
    print_status(fmt::format("wrote {} ({} KB)", path, (result.bytes.size() + 999) / 1000));
  }
  for (const std::string& note : result.notes) print_note(note);
}

}  // namespace prof::cli
