#include "platform/linux/jit/jit_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "core/base/error.h"

namespace prof::platform {
namespace {

constexpr timeval answer_time{.tv_sec = 3};
constexpr std::size_t longest_answer = 64 << 10;

unsigned effective_id(Pid pid, std::string_view field) {
  const std::string ids = read_status_field(pid, field);
  std::string_view rest = ids;
  take_word(rest);
  return static_cast<unsigned>(take_number(rest));
}

// A link there must not lead out of the process's own root.
Descriptor open_tmp(Pid pid) {
  constexpr int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  const Descriptor root(open(proc_path(pid, "root").c_str(), flags));
  if (Descriptor folder(openat(root.get(), "tmp", flags | O_NOFOLLOW)); folder) return folder;
  const open_how how{.flags = flags, .resolve = RESOLVE_IN_ROOT};
  return Descriptor(syscall(SYS_openat2, root.get(), "tmp", &how, sizeof how));
}

class OpenGrowingFile final : public GrowingFile {
 public:
  OpenGrowingFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  const std::string& path() const override { return path_; }

  std::uint64_t size() override {
    struct stat status{};
    fstat(file_.get(), &status);
    return status.st_size;
  }

  std::string read(std::uint64_t offset, std::size_t size) override { return read_at(file_, offset, size); }

 private:
  Descriptor file_;
  std::string path_;
};

}  // namespace

JitProcess::JitProcess(Pid pid)
    : pid_(pid),
      own_id_(read_own_id(pid)),
      start_ticks_(read_status(pid).value_or(TaskStatus{}).start_ticks),
      user_(effective_id(pid, "Uid")),
      group_(effective_id(pid, "Gid")),
      tmp_(open_tmp(pid)),
      map_name_(fmt::format("perf-{}.map", number(own_id_))) {}

std::optional<TaskStatus> JitProcess::status() const {
  std::optional<TaskStatus> status = read_status(pid_);
  return status && status->start_ticks == start_ticks_ && !status->has_process_ended() ? status : std::nullopt;
}

bool JitProcess::has_ended() const {
  return !status() || read_regions(pid_).value_or(std::vector<MemoryRegion>{}).empty();
}

Nanoseconds JitProcess::age() const {
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  const Nanoseconds tick = Nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return std::chrono::seconds(since_boot.tv_sec) + Nanoseconds(since_boot.tv_nsec) -
         static_cast<std::int64_t>(start_ticks_) * tick;
}

bool JitProcess::has_thread(std::string_view name) const {
  return std::ranges::any_of(list_threads(pid_),
                             [&](Tid tid) { return read_status(pid_, tid).value_or(TaskStatus{}).name == name; });
}

std::optional<struct stat> JitProcess::status_in_tmp(const std::string& name) const {
  struct stat status{};
  return fstatat(tmp_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? std::optional(status) : std::nullopt;
}

bool JitProcess::has_written(const struct stat& file) const {
  constexpr std::int64_t rounding = 2;
  const std::int64_t started = std::time(nullptr) - std::chrono::duration_cast<std::chrono::seconds>(age()).count();
  return S_ISREG(file.st_mode) && (file.st_uid == user_ || file.st_uid == 0) && file.st_mtime + rounding >= started;
}

std::shared_ptr<GrowingFile> JitProcess::open_file(const std::string& location, std::string path) const {
  Descriptor file(openat(tmp_.get(), location.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !has_written(status)) return nullptr;
  return std::make_shared<OpenGrowingFile>(std::move(file), std::move(path));
}

std::string JitProcess::call(const std::string& socket_path, std::string_view message) const {
  const auto fail = [&] { return Error(fmt::format("{}: {}", socket_path, std::strerror(errno))); };
  // The whole path can be too long for an address.
  const Descriptor entry(open(proc_path(pid_, "root" + socket_path).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!entry) throw fail();
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}", entry.get());

  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  for (const int limit : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, limit, &answer_time, sizeof answer_time);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) throw fail();
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (peer.pid != static_cast<pid_t>(number(pid_))) throw Error(socket_path + " is another process's");

  if (!write_all(connection.get(), message)) throw fail();
  // This waits for the end of the answer, and the time limit is for all of it.
  std::string answer(longest_answer, '\0');
  const ssize_t received = recv(connection.get(), answer.data(), answer.size(), MSG_WAITALL);
  if (received < 0) throw errno == EAGAIN ? Error("it gave no answer in time") : fail();
  answer.resize(received);
  return answer;
}

}  // namespace prof::platform
