#include "platform/process_directory.h"

#include <windows.h>

#include <psapi.h>
#include <tlhelp32.h>

#include <map>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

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

// The only way to the name of a process that cannot be opened.
std::map<DWORD, std::string> list_names() {
  std::map<DWORD, std::string> names;
  const Handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{sizeof entry};
  for (BOOL has = Process32FirstW(snapshot.get(), &entry); has; has = Process32NextW(snapshot.get(), &entry))
    names[entry.th32ProcessID] = narrow(entry.szExeFile);
  return names;
}

class WindowsDirectory final : public ProcessDirectory {
 public:
  std::vector<ProcessEntry> changed() override {
    std::vector<ProcessEntry> entries;
    std::map<DWORD, std::string> names;
    std::map<DWORD, Known> now;
    for (const DWORD pid : list_pids()) {
      constexpr DWORD system_process = 4;
      if (pid <= system_process || pid == GetCurrentProcessId()) continue;
      if (auto known = known_.extract(pid)) {
        now.insert(std::move(known));
      } else if (!open(pid, now[pid])) {
        if (names.empty()) names = list_names();
        if (names.contains(pid)) entries.push_back({.pid = Pid{pid}, .name = names[pid], .is_denied = true});
      }
      if (Known& known = now[pid]; known.process && has_changed(known)) entries.push_back(known.entry);
    }
    known_ = std::move(now);
    return entries;
  }

  // Attaching takes longer than on Linux.
  std::chrono::milliseconds interval() const override { return std::chrono::milliseconds(90); }

  std::string how_to_inspect_all() const override {
    return is_elevated_ ? "they are protected or 32-bit"
                        : "run prof from an elevated prompt to include services, such as the print spooler";
  }

 private:
  // While its handle is open, its ID is not used again.
  struct Known {
    std::optional<RemoteProcess> process;
    ProcessEntry entry;
    std::optional<std::string> mark;
    ULONG64 cycles = 0;
  };

  static bool open(DWORD pid, Known& known) {
    try {
      const RemoteProcess& process = known.process.emplace(Pid{pid});
      known.entry = {Pid{pid}, process.birth(), std::string(file_name_of(process.program_path())),
                     user_name_of(process.handle()), process.command_line()};
      if (known.entry.command.find(" internal-") != std::string::npos && known.entry.name.starts_with("prof"))
        known.process.reset();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  bool has_changed(Known& known) const {
    ULONG64 cycles = 0;
    if (query_cycles_ && query_cycles_(known.process->handle(), &cycles) && cycles != 0 &&
        std::exchange(known.cycles, cycles) == cycles)
      return false;
    std::string mark = known.process->last_image_mark();
    if (mark == known.mark) return false;
    const std::optional<std::vector<LoadedImage>> images = known.process->images();
    const bool is_first = !known.mark;
    known.mark = images ? std::move(mark) : "?";
    known.entry.modules.clear();
    for (const LoadedImage& image : images.value_or(std::vector<LoadedImage>{}))
      known.entry.modules.push_back(image.path);
    return images || is_first;
  }

  bool is_elevated_ = enable_debug_privilege();
  BOOL(WINAPI* query_cycles_)(HANDLE, ULONG64*) =
      is_wine() ? nullptr : find_function<BOOL WINAPI(HANDLE, ULONG64*)>(L"kernel32.dll", "QueryProcessCycleTime");
  std::map<DWORD, Known> known_;
};

}  // namespace

std::unique_ptr<ProcessDirectory> open_process_directory() { return std::make_unique<WindowsDirectory>(); }

}  // namespace prof::platform
