#include "platform/linux/probes/injected_call.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/byte_writer.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/traced_registers.h"

namespace prof::platform {
namespace {

constexpr std::size_t code_room = 80;
constexpr std::uint64_t system_call_size = 2;

// Where the thread would go on from. The kernel restarts an interrupted call only for a thread that is still in it.
user_regs_struct as_resumed(user_regs_struct state) {
  constexpr std::array restart_codes{512L, 513L, 514L};  // ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND
  constexpr long restart_by_block = 516;                 // ERESTART_RESTARTBLOCK
  const long code = -static_cast<long>(state.rax);
  const bool is_in_call = static_cast<long>(state.orig_rax) >= 0;
  if (!is_in_call || (code != restart_by_block && std::ranges::count(restart_codes, code) == 0)) return state;
  const long restart = is_32_bit(state) ? calls_32::restart_syscall : SYS_restart_syscall;
  state.rax = code == restart_by_block ? restart : state.orig_rax;
  state.rip -= system_call_size;
  return state;
}

// None of it changes the flags or the stack.
std::string calling_code(const user_regs_struct& resumed) {
  ByteWriter code;
  code.bytes("\x0f\x05");  // syscall, which overwrites rcx and r11
  for (const auto& [move_to_register, value] : {std::pair("\x48\xb8", resumed.rax),
                                                {"\x48\xbf", resumed.rdi},
                                                {"\x48\xbe", resumed.rsi},
                                                {"\x48\xba", resumed.rdx},
                                                {"\x48\xb9", resumed.rcx},
                                                {"\x49\xbb", resumed.r11}}) {
    code.bytes(move_to_register);
    code.fixed(value);
  }
  code.bytes("\xff\x25");  // jmp [rip + 0]
  code.fixed(std::uint32_t{0});
  code.fixed(resumed.rip);
  return code.data();
}

// Likewise. A thread that entered the kernel by sysenter is already made to seem to have used int 0x80.
std::string calling_code_32(const user_regs_struct& resumed, std::uint64_t place) {
  ByteWriter code;
  code.bytes("\xcd\x80");  // int 0x80
  for (const auto& [move_to_register, value] :
       {std::pair("\xb8", resumed.rax), {"\xbb", resumed.rbx}, {"\xb9", resumed.rcx}, {"\xba", resumed.rdx}}) {
    code.bytes(move_to_register);
    code.fixed(static_cast<std::uint32_t>(value));
  }
  code.bytes("\xe9");  // jmp rel32
  code.fixed(static_cast<std::uint32_t>(resumed.rip - (place + code.data().size() + sizeof(std::uint32_t))));
  return code.data();
}

class Memory {
 public:
  explicit Memory(Pid pid) : file_(open(proc_path(pid, "mem").c_str(), O_RDWR | O_CLOEXEC)) {}

  std::string read(std::uint64_t address, std::size_t size) const { return read_at(file_, address, size); }
  bool write(std::uint64_t address, std::string_view bytes) const {
    return pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
  }

 private:
  Descriptor file_;
};

// Code is mapped in whole pages, and zeros fill the last. The vDSO's are tried first, as it has no data among its code.
std::optional<std::uint64_t> find_spare_code(Pid pid, const Memory& memory) {
  // Room is left before it, and a killed prof leaves its place used.
  constexpr std::size_t most_used_places = 4;
  const std::string zeros(2 * code_room, '\0');
  std::vector<MemoryRegion> regions = read_regions(pid).value_or(std::vector<MemoryRegion>{});
  std::ranges::stable_partition(regions, [](const MemoryRegion& region) { return region.path == "[vdso]"; });
  for (const MemoryRegion& region : regions) {
    if (!region.is_code || (region.path != "[vdso]" && region.path.find(".so") == std::string::npos)) continue;
    for (std::size_t place = 1; place <= most_used_places; ++place) {
      const std::uint64_t address = region.end - place * code_room;
      if (memory.read(address - code_room, zeros.size()) == zeros) return address;
    }
  }
  return std::nullopt;
}

// The kernel aborts a restartable sequence that was interrupted, but forgets it once the thread has run elsewhere.
class SequenceKeeper {
 public:
  SequenceKeeper(pid_t tid, const Memory& memory) : memory_(memory) {
    constexpr std::uint64_t descriptor_offset = 8;  // of rseq_cs in struct rseq
    // PTRACE_GET_RSEQ_CONFIGURATION and the start of its answer, which the headers of older glibc lack.
    constexpr auto get_rseq_configuration = static_cast<__ptrace_request>(0x420f);
    struct {
      std::uint64_t rseq_abi_pointer = 0;
    } area;
    if (ptrace(get_rseq_configuration, tid, sizeof area, &area) <= 0 || area.rseq_abi_pointer == 0) return;
    address_ = area.rseq_abi_pointer + descriptor_offset;
    descriptor_ = memory.read(address_, sizeof(std::uint64_t));
  }
  SequenceKeeper(const SequenceKeeper&) = delete;
  ~SequenceKeeper() { memory_.write(address_, descriptor_); }

 private:
  const Memory& memory_;
  std::uint64_t address_ = 0;
  std::string descriptor_;
};

// Nothing if a signal came first, or the thread ended.
std::optional<std::int64_t> try_call(Tracee& thread, const Memory& memory, std::uint64_t place,
                                     const SystemCall& call) {
  const user_regs_struct original = thread.registers();
  const SequenceKeeper sequence(thread.tid(), memory);
  user_regs_struct state = original;
  state.rip = place;
  state.orig_rax = -1;
  state.rax = call.number;
  (is_32_bit(state) ? state.rbx : state.rdi) = call.arguments[0];
  (is_32_bit(state) ? state.rcx : state.rsi) = call.arguments[1];
  state.rdx = call.arguments[2];
  const user_regs_struct resumed = as_resumed(original);
  const std::string code = is_32_bit(state) ? calling_code_32(resumed, place) : calling_code(resumed);
  if (!memory.write(place, code) || !thread.set_registers(state)) return std::nullopt;

  std::optional<std::int64_t> result;
  for (int call_stops = 0; !result && thread.run_to_next_stop() && thread.stop_kind() != Tracee::Stop::Signal;) {
    if (thread.stop_kind() == Tracee::Stop::SystemCall && ++call_stops == 2) result = thread.registers().rax;
  }
  if (thread.set_registers(original)) memory.write(place, std::string(code_room, '\0'));
  return result;
}

}  // namespace

std::optional<std::int64_t> inject_call(Pid pid, Tracee& thread, const SystemCall& call) {
  const Memory memory(pid);
  const std::optional<std::uint64_t> place = find_spare_code(pid, memory);
  while (place && thread.deliver_signals()) {
    if (const std::optional<std::int64_t> result = try_call(thread, memory, *place, call)) return result;
    if (thread.stop_kind() != Tracee::Stop::Signal) break;
  }
  return std::nullopt;
}

}  // namespace prof::platform
