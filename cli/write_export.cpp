#include "cli/write_export.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/source_cache.h"
#include "platform/output_file.h"

namespace prof::cli {

void write_page(const Selection& selection, const std::string& /*recording*/,
                const std::optional<SourceOptions>& source, const std::string& path) {
  if (!source) return write_export(to_html(selection, {}), path);
  SourceCache sources(selection.profile(), *source);
  write_export(to_html(selection, [&](const SourceFile& file, ModuleId module) { return sources.read(file, module); }),
               path);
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
