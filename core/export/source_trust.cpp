#include "core/export/source_trust.h"

#include <fmt/core.h>

namespace prof {

SourceVerdict SourceTrust::judge(const SourceFile& file, ModuleId module, const SourceEvidence& evidence) const {
  // A binary that the user did record can still name a key, with a #line directive.
  if (evidence.first_line.starts_with("-----BEGIN "))
    return {false, "it is a key or a certificate, which no option puts in a page"};
  if (evidence.matches_checksum) return {true, "its checksum matches"};
  if (evidence.is_in_source_path) return {true, "it is under --source-path"};
  if (!recording_ || !recording_->is_users) return {false, "the recording is not a file of yours"};
  std::string doubt =
      profile_.modules[module].is_python() ? doubt_about_script(file) : doubt_about_compiled(file, module);
  if (doubt.empty()) return {true, "you recorded it on this machine"};
  return {false, std::move(doubt)};
}

// A recording that was made here began after its binary was put in place, and before its own file was written. One that
// was unpacked together with a binary has no such time between the two.
std::string SourceTrust::doubt_about_compiled(const SourceFile& file, ModuleId module) const {
  const std::string_view name = profile_.modules[module].name();
  if (!profile_.modules[module].has_binary()) return fmt::format("{} has no binary to confirm it", name);
  const std::optional<FileStatus> binary = binaries_.status(module);
  if (!binary) return fmt::format("the recorded build of {} is not at its path on this machine", name);
  const std::int64_t started = profile_.info.started_unix_seconds;
  if (started > recording_->changed_unix_seconds)
    return "the recording's file is older than the time at which it says that it began";
  if (started < binary->changed_unix_seconds)
    return fmt::format("{} was put in place or changed after the recording began", name);
  if (!binaries_.names_source(module, file.path))
    return fmt::format("the debug information that is found for {} without --symbol-path does not name it", name);
  return {};
}

// No binary names a script. The evidence is then that the recording's file was last touched as the recording ended.
std::string SourceTrust::doubt_about_script(const SourceFile& file) const {
  constexpr double most_seconds_for_names = 120;  // the recorder goes on writing while it finds them
  constexpr double rounding_seconds = 2;
  if (!file.path.ends_with(".py") && !file.path.ends_with(".pyw")) return "it is not named as a Python file";
  const double ended = static_cast<double>(profile_.info.started_unix_seconds) + to_seconds(profile_.totals.duration);
  const double delay = static_cast<double>(recording_->changed_unix_seconds) - ended;
  if (delay < -rounding_seconds || delay > most_seconds_for_names)
    return "the recording has been copied or moved since it was made";
  return {};
}

}  // namespace prof
