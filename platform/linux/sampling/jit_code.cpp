#include "platform/linux/sampling/jit_code.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

std::int64_t started_unix_seconds(std::uint64_t start_ticks) {
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  return std::time(nullptr) - since_boot.tv_sec + static_cast<std::int64_t>(start_ticks) / sysconf(_SC_CLK_TCK);
}

class JitCode final : public ModuleSource {
 public:
  // In a container the process has its own /tmp and its own ID, and neither can be found once it has ended.
  explicit JitCode(Pid pid) : folder_(open(proc_path(pid, "root/tmp").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    const std::string users = read_status_field(pid, "Uid");
    std::string_view user = users;
    take_word(user);
    owner_ = static_cast<uid_t>(take_number(user));  // the effective one
    name_ = fmt::format("perf-{}.map", number(read_own_id(pid)));
    start_ticks_ = read_status(pid).value_or(TaskStatus{}).start_ticks;
    process_key_ = fmt::format("{}-{}", number(pid), start_ticks_);
  }

  const std::string& path() const override { return path_; }
  std::optional<Module> description() const override { return Module{JitOrigin{process_key_, "/tmp/" + name_}, path_}; }

  const std::string& readable_path() override {
    if (file_) return location_;
    Descriptor file(openat(folder_.get(), name_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    constexpr std::int64_t rounding = 2;
    if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && (status.st_uid == owner_ || status.st_uid == 0) &&
        status.st_mtime + rounding >= started_unix_seconds(start_ticks_)) {
      file_ = std::move(file);
      location_ = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
    }
    return location_;
  }

 private:
  std::string path_ = "[jit]";
  Descriptor folder_;
  std::string name_;
  uid_t owner_ = 0;
  std::uint64_t start_ticks_ = 0;
  std::string process_key_;
  Descriptor file_;
  std::string location_;
};

}  // namespace

std::shared_ptr<ModuleSource> make_jit_source(Pid pid) { return std::make_shared<JitCode>(pid); }

}  // namespace prof::platform
