#include "cli/open_recording.h"

#include <fmt/core.h>

#include "cli/child_symbolizer.h"
#include "cli/console.h"
#include "core/record/naming.h"
#include "core/store/reader.h"

namespace prof::cli {

Profile open_recording(const std::string& path, const std::vector<std::string>& symbol_paths) {
  store::Recording recording = store::read(path);
  for (const std::string& warning : recording.warnings) print_warning(warning);
  Profile& profile = recording.profile;
  if (profile.samples.empty()) {
    throw Error(fmt::format("'{}' has no samples: the target used next to no CPU time in the {:.3f} s recorded", path,
                            to_seconds(profile.totals.duration)),
                "record while it is busy, for longer, or at a higher rate with -F");
  }
  ChildSymbolizer symbolizer;
  name_frames(profile, symbolizer, {.symbol_paths = symbol_paths});
  return std::move(profile);
}

}  // namespace prof::cli
