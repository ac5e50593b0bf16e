#include "platform/process_directory.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <unordered_map>

#include "core/record/event.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

class ProcDirectory final : public ProcessDirectory {
 public:
  std::vector<ProcessEntry> changed() override {
    const Clock::time_point now = Clock::now();
    std::vector<ProcessEntry> entries;
    for (const Pid pid : list_pids()) {
      const auto [slot, is_new] = known_.try_emplace(pid);
      Known& known = slot->second;
      known.listed = now;
      // A process whose clock has stood still has loaded nothing.
      const std::optional<Nanoseconds> clock = known.is_ignored ? std::nullopt : read_cpu_clock(pid);
      if (!is_new && std::exchange(known.clock, clock) == clock) continue;
      known.clock = clock;
      // Reading its mappings is slow. These fields change with its code, unless one library took another's exact room.
      const std::string sizes = read_status_fields(pid);
      if (sizes == known.sizes && now - known.inspected < std::chrono::seconds(2)) continue;
      known.sizes = sizes;
      known.inspected = now;
      if (std::optional<ProcessEntry> entry = inspect(pid, known)) entries.push_back(std::move(*entry));
    }
    std::erase_if(known_, [&](const auto& entry) { return entry.second.listed != now; });
    return entries;
  }

  std::chrono::milliseconds interval() const override { return std::chrono::milliseconds(180); }

  std::string how_to_inspect_all() const override {
    return geteuid() == 0 ? "that needs CAP_SYS_PTRACE" : "run prof with sudo to include them";
  }

 private:
  struct Known {
    std::optional<Nanoseconds> clock;
    std::string sizes;
    Clock::time_point listed;
    Clock::time_point inspected;
    bool is_ignored = false;
  };

  static std::string read_status_fields(Pid pid) {
    const std::string text = read_file(proc_path(pid, "status")).value_or("");
    const std::size_t code = std::min(text.find("VmExe:"), text.size());
    return text.substr(0, text.find('\n')) + text.substr(code, text.find("VmPTE:") - code);
  }

  std::optional<ProcessEntry> inspect(Pid pid, Known& known) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (!status || status->has_process_ended()) return std::nullopt;
    known.is_ignored = status->is_kernel_thread || static_cast<pid_t>(pid) == getpid();
    if (known.is_ignored) return std::nullopt;

    ProcessEntry entry{pid, status->start_ticks, process_name(pid, *status), user_of(pid),
                       read_file(proc_path(pid, "cmdline")).value_or("")};
    std::ranges::replace(entry.command, '\0', ' ');
    if (entry.command.ends_with(' ')) entry.command.pop_back();
    const std::optional<std::vector<MemoryRegion>> regions = read_regions(pid);
    if (!regions && errno != EACCES && errno != EPERM) return std::nullopt;
    entry.is_denied = !regions;
    std::error_code failure;
    const std::string program = std::filesystem::read_symlink(proc_path(pid, "exe"), failure);
    if (!failure) entry.modules.emplace_back(without_deleted_mark(program));
    for (const MemoryRegion& region : regions.value_or(std::vector<MemoryRegion>{})) {
      if (region.is_code && region.inode != 0 && region.path != program)
        entry.modules.emplace_back(without_deleted_mark(region.path));
    }
    return entry;
  }

  const std::string& user_of(Pid pid) {
    struct stat status{};
    stat(proc_path(pid, "").c_str(), &status);
    const auto [entry, is_new] = users_.try_emplace(status.st_uid, std::to_string(status.st_uid));
    if (const passwd* user = is_new ? getpwuid(status.st_uid) : nullptr) entry->second = user->pw_name;
    return entry->second;
  }

  std::unordered_map<Pid, Known> known_;
  std::unordered_map<uid_t, std::string> users_;
};

}  // namespace

std::unique_ptr<ProcessDirectory> open_process_directory(const Wanted& /*wanted*/) {
  return std::make_unique<ProcDirectory>();
}

std::vector<Descendant> list_descendants(Pid pid) {
  std::vector<Descendant> found;
  std::vector<Pid> family{pid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const Pid child : list_children(family[next])) {
      const std::optional<TaskStatus> status = read_status(child);
      if (!status || status->has_process_ended() || static_cast<pid_t>(child) == getpid()) continue;
      family.push_back(child);
      found.push_back({child, process_name(child, *status), read_cpu_clock(child).value_or(Nanoseconds{})});
    }
  }
  return found;
}

}  // namespace prof::platform
