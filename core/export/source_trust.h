#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/profile/profile.h"

// Decides which source files may go into a page.
//
// A recording can name any path as a source file, and a page is made to be passed on, perhaps to whoever sent the
// recording. So a file goes in only on evidence that the recording's author could not have made up. Owning the
// recording is not enough, as a user owns whatever they download.
namespace prof {

struct FileStatus {
  bool is_users = false;  // it belongs to the user who runs prof
  // When it was last written, renamed or had its attributes set. Unlike the modification time, an archive cannot set
  // it.
  std::int64_t changed_unix_seconds = 0;
};

// What this machine has of a recording's modules.
class LocalBinaries {
 public:
  virtual ~LocalBinaries() = default;

  // Of the file at the module's path. Nothing unless that is the same build.
  virtual std::optional<FileStatus> status(ModuleId module) = 0;
  // Whether that file's own debug information has this source path. It is slow, and assumes that there is a status.
  virtual bool names_source(ModuleId module, const std::string& path) = 0;
};

// What was found for a source file that a recording names.
struct SourceEvidence {
  bool matches_checksum = false;
  bool is_in_source_path = false;  // see FoundSource
  std::string_view first_line;
};

struct SourceVerdict {
  bool is_trusted = false;
  std::string reason;  // for people
};

class SourceTrust {
 public:
  // `recording` is the status of the profile's file, if it has one. Both references must outlive this.
  SourceTrust(const Profile& profile, std::optional<FileStatus> recording, LocalBinaries& binaries)
      : profile_(profile), recording_(recording), binaries_(binaries) {}

  SourceVerdict judge(const SourceFile& file, ModuleId module, const SourceEvidence& evidence) const;

 private:
  // These say why the recording may not be the user's own account of that file, and are empty if it is.
  std::string doubt_about_compiled(const SourceFile& file, ModuleId module) const;
  std::string doubt_about_script(const SourceFile& file) const;

  const Profile& profile_;
  std::optional<FileStatus> recording_;
  LocalBinaries& binaries_;
};

}  // namespace prof
