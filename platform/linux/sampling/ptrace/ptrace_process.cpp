#include "platform/linux/sampling/ptrace/ptrace_process.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "platform/linux/processes/process_memory.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t largest_stack_copy = 1 << 20;
// A mapping that goes on further than that is more likely a heap with a coroutine's stack in it, and much is not
// needed.
constexpr std::uint64_t partial_stack_copy = 256 << 10;

std::string mark_of(const std::vector<MemoryRegion>& regions) {
  std::string mark;
  for (const MemoryRegion& region : regions) {
    if (region.is_code && region.inode != 0)
      mark += fmt::format("{:x} {:x} {:x} ", region.start, region.end, region.inode);
  }
  return mark;
}

// Placing probes traces a thread for a moment too. Reading that file takes the same permission as tracing.
bool was_only_held_by_prof(Pid pid, Tid tid) {
  const Pid tracer = read_tracer(Pid{number(tid)});
  return tracer == Pid{} ? read_file(proc_path(pid, tid, "syscall")).has_value() : is_own_thread(tracer);
}

}  // namespace

ThreadStopper::Visit PtraceShared::copier() {
  return [this](Tid tid, const ThreadSnapshot& registers, bool in_call) {
    if (const auto thread = threads.find(tid); thread != threads.end())
      stops.insert_or_assign(tid, thread->second->copy_while_stopped(registers, in_call));
  };
}

void PtraceShared::serve_stopped() {
  if (is_in_tick && stopper.has_pending()) stopper.serve_stopped(copier());
}

PtraceProcess::PtraceProcess(Pid pid, PtraceShared& shared)
    : pid_(pid), shared_(shared), start_ticks_(read_status(pid).value_or(TaskStatus{}).start_ticks) {}

std::string PtraceProcess::name() { return process_name(pid_, read_status(pid_).value_or(TaskStatus{})); }

bool PtraceProcess::has_ended() {
  const std::optional<TaskStatus> status = read_status(pid_);
  return !status || status->start_ticks != start_ticks_ || status->has_process_ended();
}

std::optional<CpuClocks> PtraceProcess::clocks() {
  const std::optional<ProcessTimes> times = shared_.family.read(pid_);
  return times ? std::optional(CpuClocks{times->own}) : std::nullopt;
}

std::vector<ListedThread> PtraceProcess::list_threads(const std::function<bool(Tid)>& is_known) {
  std::vector<ListedThread> threads;
  for (const Tid tid : platform::list_threads(pid_))
    threads.push_back({tid, is_known(tid) ? nullptr : std::make_unique<PtraceThread>(*this, pid_, tid, shared_)});
  return threads;
}

ModuleListing PtraceProcess::list_modules() {
  std::vector<MemoryRegion> regions = read_regions(pid_).value_or(std::vector<MemoryRegion>{});
  if (regions.empty() || regions == regions_) return ModulesUnchanged{};
  regions_ = std::move(regions);

  std::error_code ignored;
  const std::string program = std::filesystem::read_symlink(proc_path(pid_, "exe"), ignored);
  ModuleList list{.program_path = std::string(without_deleted_mark(program)), .mark = mark_of(regions_)};
  const MemoryRegion* first = nullptr;  // of the file that the loop is in
  for (const MemoryRegion& region : regions_) {
    if (region.inode != 0 && region.file_offset == 0) first = &region;
    if (!region.is_code) continue;
    const std::uint64_t headers = first && first->inode == region.inode ? first->start : 0;
    list.regions.push_back({{region.start, region.end}, region.inode, region.path, headers});
  }
  return list;
}

std::optional<std::string> PtraceProcess::module_mark() {
  const std::optional<std::vector<MemoryRegion>> regions = read_regions(pid_);
  return regions ? std::optional(mark_of(*regions)) : std::nullopt;
}

// New code cannot run without a page fault, unmapping or protecting memory changes its sizes, and a new thread or child
// takes an ID. So this also changes for much that is of no interest.
std::optional<std::string> PtraceProcess::change_mark() {
  const std::optional<TaskStatus> status = read_status(pid_);
  const std::optional<std::string> sizes = read_file(proc_path(pid_, "statm"));
  const std::string load = read_file("/proc/loadavg").value_or("");
  if (!status || status->has_ended() || !sizes || load.empty()) return std::nullopt;
  const std::string_view newest_id = std::string_view(load).substr(load.rfind(' ') + 1);
  return fmt::format("{} {} {} {}", status->page_faults, status->threads, *sizes, newest_id);
}

Mapping PtraceProcess::mapping_of(const CodeRegion& region) {
  return shared_.files.mapping_of(pid_, *region_at(region.range.start));
}

const MemoryRegion* PtraceProcess::region_at(std::uint64_t address) const {
  const auto region = std::ranges::upper_bound(regions_, address, {}, &MemoryRegion::end);
  return region != regions_.end() && region->start <= address ? &*region : nullptr;
}

PtraceThread::PtraceThread(PtraceProcess& process, Pid pid, Tid tid, PtraceShared& shared)
    : process_(process), pid_(pid), tid_(tid), shared_(shared), proc_(pid, tid) {
  shared.threads[tid] = this;
}

PtraceThread::~PtraceThread() {
  // A new thread may have taken the ID before this one's end was noticed.
  if (const auto entry = shared_.threads.find(tid_); entry != shared_.threads.end() && entry->second == this)
    shared_.threads.erase(entry);
}

std::optional<CpuClocks> PtraceThread::clocks() {
  shared_.serve_stopped();
  return proc_.clocks();
}

std::string PtraceThread::name() {
  std::string name = read_file(proc_path(pid_, tid_, "comm")).value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

ThreadAccess PtraceThread::access() {
  return {Tid{number(read_own_id(Pid{number(tid_)}))}, [tid = tid_](std::uint64_t address, std::span<char> bytes) {
            return read_memory(tid, address, bytes) == bytes.size();
          }};
}

StopResult PtraceThread::stop(const StopRequest& request) {
  request_ = request;
  shared_.is_in_tick = true;
  const int reason = shared_.stopper.request(pid_, tid_);
  if (reason == 0) return StopRequested{};
  if (reason == ESRCH || was_only_held_by_prof(pid_, tid_)) return StopFailed{};
  if (const Pid tracer = read_tracer(Pid{number(tid_)}); tracer != Pid{}) {
    return StopFailed{
        fmt::format("process {} could not always be stopped, as process {} was tracing it; end that debugger or strace",
                    number(pid_), number(tracer))};
  }
  const char* cause = read_setting("kernel/yama/ptrace_scope") > 0
                          ? "Yama's kernel.yama.ptrace_scope allows only prof's own descendants, or it is privileged"
                          : "it had raised its privileges, or its program is not readable";
  return StopFailed{fmt::format("process {} could not always be stopped ({}): {}; run prof with sudo", number(pid_),
                                std::strerror(reason), cause)};
}

Stop PtraceThread::copy_while_stopped(const ThreadSnapshot& registers, bool in_call) {
  const std::uint64_t rsp = registers.stack_pointer();
  const MemoryRegion* stack = process_.region_at(rsp);
  const bool copies_all = stack && stack->end - rsp <= largest_stack_copy;
  // A stack that has grown or been made since the mappings were read is in none of them. The read finds its end.
  std::uint64_t size = largest_stack_copy;
  if (stack) size = copies_all ? stack->end - rsp : partial_stack_copy;
  const TimePoint time = Clock::now();
  ThreadSnapshot snapshot{
      .registers = registers.registers, .stack = read_stack(tid_, rsp, size), .arch = registers.arch};
  if (!copies_all && snapshot.stack.size() == size) snapshot.copy_end = CopyEnd::Limit;
  if (request_.extend) request_.extend(snapshot);
  return {.pid = pid_,
          .tid = tid_,
          .time = time,
          .snapshot = std::move(snapshot),
          .site = in_call ? StopSite::SystemCall : StopSite::UserCode,
          .exact_clocks = proc_.clocks(),
          .module_mark = request_.with_module_mark ? process_.module_mark() : std::nullopt};
}

}  // namespace prof::platform
