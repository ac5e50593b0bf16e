#include "platform/process_directory.h"

#include <windows.h>

#include <psapi.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/record/open_schedule.h"
#include "platform/windows/processes/process_snapshot.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

constexpr DWORD system_process = 4;  // the kernel's own; only the idle process has a lower ID

std::vector<DWORD> list_pids() {
  std::vector<DWORD> pids(512);
  for (DWORD bytes = 0; EnumProcesses(pids.data(), static_cast<DWORD>(pids.size() * sizeof(DWORD)), &bytes);
       pids.resize(2 * pids.size())) {
    if (bytes == pids.size() * sizeof(DWORD)) continue;
    pids.resize(bytes / sizeof(DWORD));
    return pids;
  }
  return {};
}

// The only way to the name of a process that is not to be opened, or cannot be.
std::map<DWORD, std::string> list_names() {
  std::map<DWORD, std::string> names;
  for (SnapshotEntry& process : take_process_snapshot()) names[number(process.pid)] = std::move(process.name);
  return names;
}

class WindowsDirectory final : public ProcessDirectory {
 public:
  explicit WindowsDirectory(Wanted wanted) : wanted_(std::move(wanted)) {}

  std::vector<ProcessEntry> changed() override {
    std::vector<ProcessEntry> entries;
    std::map<DWORD, std::string> names;
    std::map<DWORD, Known> listed;
    for (const DWORD pid : list_pids()) {
      if (pid <= system_process || pid == GetCurrentProcessId()) continue;
      if (auto earlier = known_.extract(pid)) listed.insert(std::move(earlier));
      Known& known = listed[pid];
      if (!known.listed_name) {
        if (names.empty()) names = list_names();
        if (!names.contains(pid)) continue;
        known.listed_name = names[pid];
      }
      const bool is_due = known.opening.is_due(Clock::now()) && wanted_.may_open(*known.listed_name);
      if (is_due && open(pid, known) == OpenSchedule::News::Denied)
        entries.push_back({.pid = Pid{pid}, .name = *known.listed_name, .is_denied = true});
      if (known.process && has_changed(known)) entries.push_back(known.entry);
    }
    known_ = std::move(listed);
    return entries;
  }

  // Half of Linux's, because attaching then takes longer.
  std::chrono::milliseconds interval() const override { return std::chrono::milliseconds(90); }

  std::string how_to_inspect_all() const override {
    return is_elevated_ ? "they are protected"
                        : "run prof from an elevated prompt to include services, such as the print spooler";
  }

 private:
  // While its handle is open, its ID is not used again.
  struct Known {
    std::optional<std::string> listed_name;
    OpenSchedule opening;
    std::optional<RemoteProcess> process;
    ProcessEntry entry;
    bool has_been_read = false;
    std::optional<std::string> mark;  // of the modules in `entry`; nothing if they could not be listed
    ULONG64 cycles = 0;
  };

  static OpenSchedule::News open(DWORD pid, Known& known) {
    try {
      const RemoteProcess& process = known.process.emplace(Pid{pid});
      known.entry = {Pid{pid}, process.birth(), std::string(file_name_of(process.program_path())),
                     user_name_of(process.handle()), process.command_line()};
      if (known.entry.command.find(" internal-") != std::string::npos && known.entry.name.starts_with("prof"))
        known.process.reset();
      return known.opening.succeeded();
    } catch (const Error& error) {
      return known.opening.failed(Clock::now(), error);
    }
  }

  bool has_changed(Known& known) const {
    // A process that has used no cycles has loaded nothing.
    ULONG64 cycles = 0;
    const bool has_cycles = query_cycles_ && query_cycles_(known.process->handle(), &cycles) && cycles != 0;
    if (std::exchange(known.cycles, cycles) == cycles && has_cycles && known.mark) return false;
    std::string mark = known.process->last_image_mark();
    if (mark == known.mark) return false;
    const std::optional<std::vector<LoadedImage>> images = known.process->images();
    const bool is_first = !std::exchange(known.has_been_read, true);
    known.mark = images ? std::optional(std::move(mark)) : std::nullopt;
    known.entry.modules.clear();
    for (const LoadedImage& image : images.value_or(std::vector<LoadedImage>{}))
      known.entry.modules.push_back(image.path);
    return images || is_first;
  }

  Wanted wanted_;
  bool is_elevated_ = enable_debug_privilege();
  BOOL(WINAPI* query_cycles_)(HANDLE, ULONG64*) =
      is_wine() ? nullptr : find_function<BOOL WINAPI(HANDLE, ULONG64*)>(L"kernel32.dll", "QueryProcessCycleTime");
  std::map<DWORD, Known> known_;
};

}  // namespace

std::unique_ptr<ProcessDirectory> open_process_directory(const Wanted& wanted) {
  return std::make_unique<WindowsDirectory>(wanted);
}

std::vector<Descendant> list_descendants(Pid pid) {
  const std::vector<SnapshotEntry> all = take_process_snapshot();
  std::vector<const SnapshotEntry*> family;
  if (const auto root = std::ranges::find(all, pid, &SnapshotEntry::pid); root != all.end()) family.push_back(&*root);
  std::vector<Descendant> found;
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const SnapshotEntry& process : all) {
      const bool is_child = process.parent == family[next]->pid && process.birth >= family[next]->birth;
      if (!is_child || number(process.pid) == GetCurrentProcessId() || !Wanted{}.may_open(process.name) ||
          std::ranges::find(family, &process) != family.end())
        continue;
      family.push_back(&process);
      found.push_back({process.pid, process.name, process.cpu.total()});
    }
  }
  return found;
}

}  // namespace prof::platform
