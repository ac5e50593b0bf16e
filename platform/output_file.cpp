#include "platform/output_file.h"

#include <fmt/core.h>

#include <random>
#include <system_error>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/path.h"
#include "core/base/text/shell_word.h"
#include "platform/file_status.h"
#include "platform/planted_links.h"

namespace prof::platform {
namespace {

namespace fs = std::filesystem;

Error write_error(const std::string& path, std::error_code code) {
  const char* hint = "name a file in a folder that you can write to, with -o";
  if (code == std::errc::no_space_on_device) {
    hint = "free some space, or name a file on another disk with -o";
  } else if (code == std::errc::file_too_large) {
    hint = "raise the limit that `ulimit -f` shows; if there is none, name a file on another file system with -o";
  } else if (code == std::errc::no_such_device_or_address) {
    return Error(fmt::format("cannot write '{}': it is a pipe that nothing reads", path),
                 "start its reader first, or name a file with -o");
  } else if (code == std::errc::no_such_file_or_directory) {
    hint = "create its folder first, or name another file with -o";
  }
  return Error(fmt::format("cannot write '{}': {}", path, code.message()), hint);
}

void refuse_folder(const std::string& path) {
  std::error_code ignored;
  if (file_name_of(path).empty() || fs::is_directory(to_native_path(path), ignored)) {
    throw Error(fmt::format("cannot write '{}': it is a folder", path), "name a file with -o");
  }
}

}  // namespace

void refuse_live_file(const std::string& path) {
  if (!is_being_written(path)) return;
  throw Error(
      fmt::format("'{}' is being written by another process", path),
      fmt::format("if that is a recording, wait for its end or use `prof control stop {}`; or name another file",
                  shell_word(path)));
}

OutputFile::OutputFile(std::string path, Access access, Earlier earlier)
    : path_(std::move(path)), access_(access), earlier_(earlier) {
  refuse_folder(path_);
  refuse_planted_links(std::string(folder_of(path_)));
  try {
    file_ = open_device(path_);
    if (file_) return;
    refuse_live_files();
    if (earlier_ == Earlier::KeepAsOld) refuse_folder(path_ + ".old");
    const std::string temporary_path = fmt::format("{}.prof-{:08x}.tmp", folder_of(path_), std::random_device()());
    file_ = create_file(temporary_path, access);
    temporary_path_ = temporary_path;
  } catch (const std::system_error& failure) {
    throw write_error(path_, failure.code());
  }
}

OutputFile::~OutputFile() {
  file_.reset();
  std::error_code ignored;
  if (!temporary_path_.empty()) fs::remove(to_native_path(temporary_path_), ignored);
}

void OutputFile::write(std::string_view bytes) {
  try {
    if (const auto contents = is_published_ ? file_->contents_if_deleted() : std::nullopt) restore(*contents);
    file_->write(bytes);
  } catch (const std::system_error& failure) {
    throw write_error(path_, failure.code());
  }
}

bool OutputFile::keep_streams_out() {
  if (!is_device()) return false;
  if (shares_stream(path_, Stream::Err)) {
    throw Error(fmt::format("cannot record to '{}': standard error goes there too, and would damage it", path_),
                "name a file with -o, or send standard error elsewhere", ErrorKind::Usage);
  }
  return divert_output_from(path_);
}

void OutputFile::take_permissions_of(const std::string& other) {
  if (!temporary_path_.empty()) copy_permissions(other, temporary_path_);
}

void OutputFile::refuse_live_files() const {
  refuse_live_file(path_);
  std::error_code ignored;
  if (earlier_ == Earlier::KeepAsOld && fs::exists(to_native_path(path_), ignored)) refuse_live_file(path_ + ".old");
}

void OutputFile::restore(const std::string& contents) {
  file_.reset();  // Windows keeps the name until then
  try {
    file_ = create_file(path_, access_);
  } catch (const std::system_error&) {
    path_ = from_native_path(fs::temp_directory_path() / fmt::format("prof-{:08x}.data", std::random_device()()));
    file_ = create_file(path_, access_);
  }
  file_->write(contents);
  was_restored_ = true;
}

void OutputFile::publish() {
  if (temporary_path_.empty()) return;
  refuse_live_files();
  try {
    if (earlier_ == Earlier::KeepAsOld) move_file(path_, path_ + ".old");
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::no_such_file_or_directory) {
      throw Error(fmt::format("cannot move the earlier '{0}' to '{0}.old': {1}", path_, failure.code().message()),
                  "move it away yourself, or name another file with -o");
    }
  }
  try {
    move_file(temporary_path_, path_);
  } catch (const std::system_error& failure) {
    throw write_error(path_, failure.code());
  }
  temporary_path_.clear();
  is_published_ = true;
}

}  // namespace prof::platform
