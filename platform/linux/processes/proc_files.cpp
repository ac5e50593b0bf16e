#include "platform/linux/processes/proc_files.h"

#include <dirent.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <filesystem>
#include <memory>

#include "core/base/text/file_name.h"
#include "core/base/text/split.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {
namespace {

template <class Id>
std::vector<Id> list_numbers(const std::string& folder) {
  std::vector<Id> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    std::string_view name = entry->d_name;
    if (const std::uint64_t id = take_number(name)) ids.push_back(static_cast<Id>(id));
  }
  return ids;
}

Nanoseconds from_clock_ticks(std::uint64_t ticks) {
  const Nanoseconds tick = Nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return tick * static_cast<std::int64_t>(std::min<std::uint64_t>(ticks, Nanoseconds::max() / tick));
}

std::optional<TaskStatus> parse_status(const std::optional<std::string>& text) {
  // The name is in brackets, and may hold anything.
  const std::size_t name_end = text ? text->rfind(')') : std::string::npos;
  if (name_end == std::string::npos) return std::nullopt;
  const std::size_t name_start = text->find('(') + 1;
  TaskStatus status{.name = text->substr(name_start, name_end - name_start)};

  std::string_view rest = std::string_view(*text).substr(name_end + 1);
  if (const std::string_view state = take_word(rest); !state.empty()) status.state = state.front();
  std::array<std::uint64_t, 23> field{};  // numbered as in proc(5)
  std::generate(field.begin() + 4, field.end(), [&] { return take_number(rest); });

  constexpr std::uint64_t kernel_thread_flag = 0x200000;  // PF_KTHREAD
  constexpr std::uint64_t exiting_flag = 4;               // PF_EXITING
  status.parent = static_cast<Pid>(field[4]);
  status.is_kernel_thread = (field[9] & kernel_thread_flag) != 0;
  status.page_faults = field[10] + field[12];
  status.is_exiting = (field[9] & exiting_flag) != 0;
  status.own_time = {from_clock_ticks(field[14]), from_clock_ticks(field[15])};
  status.children_time = {from_clock_ticks(field[16]), from_clock_ticks(field[17])};
  status.threads = field[20];
  status.start_ticks = field[22];
  return status;
}

}  // namespace

std::string proc_path(Pid pid, std::string_view file) { return fmt::format("/proc/{}/{}", number(pid), file); }

std::string proc_path(Pid pid, Tid tid, std::string_view file) {
  return fmt::format("/proc/{}/task/{}/{}", number(pid), number(tid), file);
}

std::vector<Pid> list_pids() { return list_numbers<Pid>("/proc"); }
std::vector<Tid> list_threads(Pid pid) { return list_numbers<Tid>(proc_path(pid, "task")); }

std::vector<Pid> list_children(Pid pid, Tid tid) {
  const std::string list = read_file(proc_path(pid, tid, "children")).value_or("");
  std::vector<Pid> children;
  for (std::string_view rest = list; const std::uint64_t child = take_number(rest);)
    children.push_back(static_cast<Pid>(child));
  return children;
}

std::vector<Pid> list_children(Pid pid) {
  std::vector<Pid> children;
  for (const Tid tid : list_threads(pid)) std::ranges::copy(list_children(pid, tid), std::back_inserter(children));
  return children;
}

std::optional<Nanoseconds> read_cpu_clock(Pid pid) {
  constexpr int scheduler_clock = 2;  // what clock_getcpuclockid would give, at the cost of a second system call
  timespec time{};
  if (clock_gettime(static_cast<clockid_t>(~number(pid) << 3 | scheduler_clock), &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

std::optional<TaskStatus> read_status(Pid pid) { return parse_status(read_file(proc_path(pid, "stat"))); }
std::optional<TaskStatus> read_status(Pid pid, Tid tid) { return parse_status(read_file(proc_path(pid, tid, "stat"))); }

std::optional<std::uint64_t> birth_of_running(Pid pid) {
  const std::optional<TaskStatus> status = read_status(pid);
  if (!status || status->has_process_ended()) return std::nullopt;
  return status->start_ticks;
}

Nanoseconds parse_stolen_time(std::string_view stat) {
  constexpr int words_before = 8;  // "cpu", user, nice, system, idle, iowait, irq and softirq
  for (int word = 0; word < words_before; ++word) take_word(stat);
  return from_clock_ticks(take_number(stat));
}

Nanoseconds read_stolen_time() { return parse_stolen_time(read_file("/proc/stat").value_or("")); }

std::string read_status_field(Pid pid, std::string_view name) {
  const std::string text = read_file(proc_path(pid, "status")).value_or("");
  const std::string prefix = fmt::format("{}:\t", name);
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(prefix)) return std::string(line.substr(prefix.size()));
  }
  return {};
}

Pid read_tracer(Pid thread) {
  const std::string field = read_status_field(thread, "TracerPid");
  std::string_view text = field;
  return Pid{static_cast<std::uint32_t>(take_number(text))};
}

Pid live_thread_of(Pid pid) {
  const std::optional<TaskStatus> status = read_status(pid);
  const std::vector<Tid> threads = status && status->has_ended() ? list_threads(pid) : std::vector<Tid>();
  return threads.empty() ? pid : Pid{number(threads.back())};
}

// The field lists its ID in each namespace, from the outermost to its own.
Pid read_own_id(Pid thread) {
  const std::string ids = read_status_field(thread, "NSpid");
  std::string_view last = std::string_view(ids).substr(ids.rfind('\t') + 1);
  return ids.empty() ? thread : Pid{static_cast<std::uint32_t>(take_number(last))};
}

bool is_own_thread(Pid thread) { return access(fmt::format("/proc/self/task/{}", number(thread)).c_str(), F_OK) == 0; }

std::string process_name(Pid pid, const TaskStatus& status) {
  std::error_code ignored;
  return completed_name(status.name, std::filesystem::read_symlink(proc_path(pid, "exe"), ignored).native());
}

std::vector<MemoryRegion> parse_regions(std::string_view maps) {
  std::vector<MemoryRegion> regions;
  for (std::string_view line : split(maps, '\n')) {
    std::string_view range = take_word(line);
    std::string_view end = range.substr(range.find('-') + 1);
    MemoryRegion region{.start = take_number(range, 16), .end = take_number(end, 16)};
    region.is_code = take_word(line).find('x') != std::string_view::npos;
    region.file_offset = take_number(line, 16);
    take_word(line);  // the device
    region.inode = take_number(line);
    region.path = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (region.start < region.end) regions.push_back(std::move(region));
  }
  return regions;
}

std::optional<std::vector<MemoryRegion>> read_regions(Pid pid) {
  std::optional<std::string> maps = read_file(proc_path(pid, "maps"));
  if (!maps) return std::nullopt;
  if (maps->empty()) {  // the first thread has ended, and others may live on
    const std::vector<Tid> threads = list_threads(pid);
    if (threads.size() > 1) maps = read_file(proc_path(pid, threads.back(), "maps")).value_or("");
  }
  return parse_regions(*maps);
}

std::optional<std::int64_t> read_setting(std::string_view name) {
  const std::string text = read_file(fmt::format("/proc/sys/{}", name)).value_or("");
  std::int64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; };
  const auto* start = std::ranges::find_if_not(text, is_blank);
  const std::string_view word(start, std::find_if(start, text.end(), is_blank));
  text = {word.end(), text.end()};
  return word;
}

std::uint64_t take_number(std::string_view& text, int base) {
  std::string_view word = take_word(text);
  if (word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t value = 0;
  std::from_chars(word.data(), word.data() + word.size(), value, base);
  return value;
}

}  // namespace prof::platform
