#include "core/record/map_requests/jvm_request.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/base/error.h"
#include "platform/linux/jit/map_request.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds longest_wait_for_socket = 3s;
constexpr std::size_t largest_counters_file = 2 << 20;

// The path of the first mapped file that has this in it.
std::optional<std::string> find_mapped(Pid pid, std::string_view part) {
  for (const MemoryRegion& region : read_regions(pid).value_or(std::vector<MemoryRegion>{})) {
    if (region.path.find(part) != std::string::npos) return region.path;
  }
  return std::nullopt;
}

class JvmRequest final : public MapRequest {
 public:
  explicit JvmRequest(const JitProcess& process)
      : process_(process), socket_name_(fmt::format(".java_pid{}", number(process.own_id()))) {}

  std::string_view runtime() const override { return "the JVM"; }
  std::string_view other_way() const override {
    return "start it with -XX:+StartAttachListener and without -XX:+DisableAttachMechanism; or with "
           "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, and record until it exits";
  }

  bool keeps_own_map() const override { return false; }

  void update() override {
    if (!process_.status_in_tmp(socket_name_)) {
      // A JVM removes its socket as it shuts down, and must then get no signal.
      if (written_) throw Error("its socket has gone");
      open_socket();
    }
    // With a new file each time, a list that is being read is never written over.
    if (const auto map = process_.status_in_tmp(process_.map_name()); map && has_caused(*map))
      unlinkat(process_.tmp(), process_.map_name().c_str(), 0);
    const std::string answer = process_.call("/tmp/" + socket_name_, jvm_perf_map_command());
    if (const std::optional<std::string> failure = jvm_failure(answer)) throw Error(*failure);
    written_ = process_.status_in_tmp(process_.map_name());
    if (!written_) throw Error("it could not write the file");
  }

  void stop() override {}

  bool has_caused(const struct stat& map) const override {
    return written_ && map.st_ino == written_->st_ino && map.st_mtim.tv_sec == written_->st_mtim.tv_sec &&
           map.st_mtim.tv_nsec == written_->st_mtim.tv_nsec;
  }

 private:
  JvmFacts read_facts() const {
    const Pid pid = process_.pid();
    const std::string caught = read_status_field(pid, "SigCgt");
    std::string_view mask = caught;
    JvmFacts facts{.is_started_by_launcher = find_mapped(pid, "/libjli.so").has_value(),
                   .catches_quit = (take_number(mask, 16) >> (SIGQUIT - 1) & 1) != 0,
                   .is_stopped = process_.status().value_or(TaskStatus{}).state == 'T'};
    if (const std::optional<std::string> path = find_mapped(pid, "/hsperfdata_")) {
      if (const auto file = process_.open_file(proc_path(pid, "root" + *path), *path))
        facts.counters = file->read(0, largest_counters_file);
    }
    return facts;
  }

  void open_socket() const {
    if (const std::optional<std::string> reason = reason_not_to_signal(read_facts())) throw Error(*reason);
    // One that is there already is another tool's, and a second signal would have the JVM print its stacks.
    const std::string name = fmt::format(".attach_pid{}", number(process_.own_id()));
    if (access(proc_path(process_.pid(), "cwd/" + name).c_str(), F_OK) == 0)
      throw Error("another tool is attaching to it");
    const Descriptor trigger(openat(process_.tmp(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!trigger && errno == EEXIST) throw Error("another tool is attaching to it, or has left /tmp/" + name);
    if (!trigger) throw Error(fmt::format("/tmp/{}: {}", name, std::strerror(errno)));
    const auto remove_trigger = [&] { unlinkat(process_.tmp(), name.c_str(), 0); };

    if (process_.status_in_tmp(socket_name_)) return remove_trigger();
    // The JVM overlooks a file that is another user's.
    if (fchown(trigger.get(), process_.user(), static_cast<gid_t>(-1)) != 0 || !process_.status() ||
        kill(static_cast<pid_t>(number(process_.pid())), SIGQUIT) != 0) {
      remove_trigger();
      throw Error("it is another user's, or has ended");
    }
    for (const TimePoint end = Clock::now() + longest_wait_for_socket;
         !process_.status_in_tmp(socket_name_) && process_.status();) {
      // The trigger stays, as the JVM may yet get to the signal.
      if (Clock::now() > end) throw Error("it did not open its socket in time");
      std::this_thread::sleep_for(5ms);
    }
    remove_trigger();
  }

  const JitProcess& process_;
  std::string socket_name_;
  std::optional<struct stat> written_;
};

}  // namespace

// HotSpot starts this thread once it has set up its signals and its attach mechanism.
std::unique_ptr<MapRequest> make_jvm_request(const JitProcess& process) {
  const bool is_ready = process.has_thread("Service Thread") && find_mapped(process.pid(), "/libjvm.so");
  return is_ready ? std::make_unique<JvmRequest>(process) : nullptr;
}

}  // namespace prof::platform
