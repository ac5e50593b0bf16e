#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/profile.h"
#include "core/record/memory_region.h"

// What /proc says of processes. Any of them can end at any moment, so a missing file is no error here.
namespace prof::platform {

std::string proc_path(Pid pid, std::string_view file);
std::string proc_path(Pid pid, Tid tid, std::string_view file);

std::vector<Pid> list_pids();
std::vector<Tid> list_threads(Pid pid);
// The live children that one thread has started, and that all of a process's have.
std::vector<Pid> list_children(Pid pid, Tid tid);
std::vector<Pid> list_children(Pid pid);

struct TaskStatus {
  std::string name;  // at most 15 bytes
  char state = '?';
  Pid parent{};
  bool is_kernel_thread = false;
  std::uint64_t page_faults = 0;
  bool is_exiting = false;
  CpuTime own_time;       // each part is rounded down to a clock tick
  CpuTime children_time;  // of those that it has waited for
  std::uint64_t threads = 0;
  std::uint64_t start_ticks = 0;  // tells two users of one ID apart

  // Of this one thread.
  bool has_ended() const { return state == 'Z' || state == 'X'; }
  // A process's status is its first thread's, which stays as a zombie while the others run on.
  bool has_process_ended() const { return has_ended() && threads <= 1; }
};
std::optional<TaskStatus> read_status(Pid pid);
std::optional<TaskStatus> read_status(Pid pid, Tid tid);

// When it began, as `start_ticks`; nothing if it has ended.
std::optional<std::uint64_t> birth_of_running(Pid pid);

// The exact CPU time of all its threads, also those that have ended. Reading it takes no file.
std::optional<Nanoseconds> read_cpu_clock(Pid pid);

// For how long a hypervisor has kept this machine's CPUs from running since it booted, summed over them. 0 on a
// physical machine. The text is that of /proc/stat.
Nanoseconds parse_stolen_time(std::string_view stat);
Nanoseconds read_stolen_time();

// One line of /proc/PID/status, without its name. Empty if there is none.
std::string read_status_field(Pid pid, std::string_view name);

// The thread that traces this one; 0 if none does.
Pid read_tracer(Pid thread);
// An ID under which /proc shows the process's memory and files: its own, unless its first thread has ended.
Pid live_thread_of(Pid pid);
// The ID by which a process or thread knows itself, which differs in a container.
Pid read_own_id(Pid thread);
bool is_own_thread(Pid thread);

// The program's name, in full where the kernel's is cut.
std::string process_name(Pid pid, const TaskStatus& status);

std::vector<MemoryRegion> parse_regions(std::string_view maps);
// On failure, errno says why.
std::optional<std::vector<MemoryRegion>> read_regions(Pid pid);

// A number under /proc/sys, such as "kernel/perf_event_paranoid".
std::optional<std::int64_t> read_setting(std::string_view name);

// The next blank-separated word of the text, and the same as a number; 0 if it is none.
std::string_view take_word(std::string_view& text);
std::uint64_t take_number(std::string_view& text, int base = 10);

}  // namespace prof::platform
