#pragma once

#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/record/jit_files.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

// A process that makes code at run time, and the ways to its files. In a container it has its own /tmp and its own ID,
// and neither can be found once it has ended. Any thread may use it.
class JitProcess {
 public:
  explicit JitProcess(Pid pid);

  Pid pid() const { return pid_; }
  Pid own_id() const { return own_id_; }
  std::uint64_t start_ticks() const { return start_ticks_; }
  uid_t user() const { return user_; }
  gid_t group() const { return group_; }
  int tmp() const { return tmp_.get(); }
  const std::string& map_name() const { return map_name_; }

  // Nothing once it has ended.
  std::optional<TaskStatus> status() const;
  // Also while the kernel is taking it apart, when it has a status but no memory. This is slower.
  bool has_ended() const;
  Nanoseconds age() const;
  // By the 15 bytes that the kernel keeps.
  bool has_thread(std::string_view name) const;

  // Of whatever has that name in its /tmp. A link is not followed.
  std::optional<struct stat> status_in_tmp(const std::string& name) const;
  // Whether it is a plain file that is newer than the process, and belongs to its user or to root.
  bool has_written(const struct stat& file) const;
  // Null unless it has written that file. `location` counts from its /tmp; `path` is its own name for the file.
  std::shared_ptr<GrowingFile> open_file(const std::string& location, std::string path) const;

  // Sends a message to a Unix socket, whose path is the process's, and returns all of the answer. Throws Error if
  // another process is listening there, or the answer takes more than some seconds.
  std::string call(const std::string& socket_path, std::string_view message) const;

 private:
  Pid pid_;
  Pid own_id_;
  std::uint64_t start_ticks_;
  uid_t user_;
  gid_t group_;
  Descriptor tmp_;
  std::string map_name_;
};

}  // namespace prof::platform
