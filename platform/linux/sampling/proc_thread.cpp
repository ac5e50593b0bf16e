#include "platform/linux/sampling/proc_thread.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/process_memory.h"

namespace prof::platform {
namespace {

constexpr std::size_t usual_blocked_stack_copy = 128 << 10;
constexpr std::size_t largest_blocked_stack_copy = 512 << 10;

Descriptor open_file(Pid pid, Tid tid, std::string_view name) {
  return Descriptor(open(proc_path(pid, tid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

// Room for all of schedstat and syscall, and for stat as far as the state.
using Line = std::array<char, 256>;

std::string_view read_start(const Descriptor& file, Line& buffer) {
  const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

// A 64-bit thread has both its code and its stack in the low 4 GB only rarely, so its program is seldom read. The
// answer is not kept, as an exec can change it.
bool runs_32_bit_code(Pid pid, const ThreadSnapshot& thread) {
  if (std::max(thread.instruction_pointer(), thread.stack_pointer()) >= end_of_32_bit_addresses) return false;
  const Descriptor program(open(proc_path(live_thread_of(pid), "exe").c_str(), O_RDONLY | O_CLOEXEC));
  return read_at(program, EI_CLASS, 1) != std::string(1, ELFCLASS64);
}

}  // namespace

ProcThread::ProcThread(Pid pid, Tid tid) : pid_(pid), tid_(tid), schedstat_(open_file(pid, tid, "schedstat")) {}

std::optional<CpuClocks> ProcThread::clocks() {
  Line buffer;
  std::string_view text = read_start(schedstat_, buffer);
  if (text.empty()) return std::nullopt;
  const Nanoseconds cpu_time(take_number(text));
  const Nanoseconds ready(take_number(text));
  return CpuClocks{.cpu = {.user = cpu_time}, .switches = take_number(text), .ready = ready};
}

std::optional<ThreadState> ProcThread::state() {
  if (!stat_) stat_ = open_file(pid_, tid_, "stat");
  Line buffer;
  const std::string_view text = read_start(stat_, buffer);
  const std::size_t name_end = text.rfind(')');
  const bool is_runnable = name_end != std::string_view::npos && text.substr(name_end).starts_with(") R");
  return is_runnable ? ThreadState::Runnable : ThreadState::Blocked;
}

BlockedStack ProcThread::read_blocked_stack() {
  errno = 0;
  if (!syscall_) syscall_ = open_file(pid_, tid_, "syscall");
  Line buffer;
  const std::string_view call = syscall_ ? read_start(syscall_, buffer) : "";
  // Opening the file takes its owner's rights, and reading it those of a tracer.
  if (!syscall_ && errno == EACCES) {
    return StackDenied{
        "waiting is shown without stacks, because the process is another user's or has raised its privileges: use "
        "sudo, or also give prof CAP_DAC_READ_SEARCH"};
  }
  if (call.empty() && (errno == EPERM || errno == EACCES)) {
    return StackDenied{
        "waiting is shown without stacks, because reading them is denied, as Yama's "
        "kernel.yama.ptrace_scope=1 does for all but one's own children: launch the target, or use sudo"};
  }
  if (call.empty() || call.starts_with("running")) return NotBlocked{};

  // The call's number and arguments, or -1 if it is in none; then rsp and rip.
  std::vector<std::uint64_t> values;
  for (std::string_view text = call; text.size() > 1;) values.push_back(take_number(text, 16));
  if (values.size() < 3 || values.back() == 0) return NotBlocked{};  // a kernel thread, or one that is ending
  ThreadSnapshot snapshot{.knows_all_registers = false};
  snapshot.registers[Register::Rip] = values.back();
  snapshot.registers[Register::Rsp] = values[values.size() - 2];
  if (runs_32_bit_code(pid_, snapshot)) snapshot.narrow_to_32_bit();
  const std::uint64_t rsp = snapshot.stack_pointer();
  std::string stack = read_stack(tid_, rsp, usual_blocked_stack_copy);
  if (stack.size() == usual_blocked_stack_copy)
    stack += read_stack(tid_, rsp + stack.size(), largest_blocked_stack_copy - stack.size());
  if (stack.size() == largest_blocked_stack_copy) snapshot.copy_end = CopyEnd::Limit;
  snapshot.stack = std::move(stack);
  return snapshot;
}

}  // namespace prof::platform
