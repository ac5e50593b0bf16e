#include "platform/linux/probes/bpf_programs.h"

namespace prof::platform {
namespace {

// r0 holds results, r1 to r5 arguments, r6 to r9 survive calls, and r10 is the top of the program's stack.
enum Reg : std::uint8_t { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, Top };

// In the kernel's pt_regs.
constexpr std::int16_t rip_offset = 128;
constexpr std::int16_t rsp_offset = 152;

// On the program's stack.
constexpr std::int16_t thread_slot = -8;  // a thread's ID, then its process's
constexpr std::int16_t key_slot = -32;
constexpr std::int16_t zeros_slot = -56;
constexpr std::int16_t value_slot = -72;

class Assembler {
 public:
  void emit(unsigned code, Reg to, Reg from, std::int16_t offset, std::int32_t value) {
    code_.push_back({static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(to & 0xf),
                     static_cast<std::uint8_t>(from & 0xf), offset, value});
  }
  void with_number(unsigned operation, Reg to, std::int32_t value) {
    emit(BPF_ALU64 | operation | BPF_K, to, R0, 0, value);
  }
  void with_register(unsigned operation, Reg to, Reg from) { emit(BPF_ALU64 | operation | BPF_X, to, from, 0, 0); }
  void move(Reg to, Reg from) { with_register(BPF_MOV, to, from); }
  void move_low_half(Reg to, Reg from) { emit(BPF_ALU | BPF_MOV | BPF_X, to, from, 0, 0); }
  void load(Reg to, Reg base, std::int16_t offset) { emit(BPF_LDX | BPF_MEM | BPF_DW, to, base, offset, 0); }
  void store(Reg base, int offset, Reg from) {
    emit(BPF_STX | BPF_MEM | BPF_DW, base, from, static_cast<std::int16_t>(offset), 0);
  }
  void add_atomically(Reg base, std::int16_t offset, Reg from) {
    emit(BPF_STX | BPF_ATOMIC | BPF_DW, base, from, offset, BPF_ADD);
  }
  void call(bpf_func_id helper) { emit(BPF_JMP | BPF_CALL, R0, R0, 0, helper); }
  void wide(Reg to, std::uint64_t value, Reg kind = R0) {
    emit(BPF_LD | BPF_IMM | BPF_DW, to, kind, 0, static_cast<std::int32_t>(value));
    emit(0, R0, R0, 0, static_cast<std::int32_t>(value >> 32));
  }
  void address(Reg to, int slot) {
    move(to, Top);
    with_number(BPF_ADD, to, slot);
  }
  void on_map(bpf_func_id helper, int map, int key) {
    wide(R1, map, static_cast<Reg>(BPF_PSEUDO_MAP_FD));
    address(R2, key);
    call(helper);
  }

  template <class Body>
  void unless(unsigned condition, Reg reg, std::int32_t value, const Body& body) {
    const std::size_t jump = code_.size();
    emit(BPF_JMP | condition | BPF_K, reg, R0, 0, value);
    body();
    code_[jump].off = static_cast<std::int16_t>(code_.size() - jump - 1);
  }
  void leave() {
    with_number(BPF_MOV, R0, 0);
    emit(BPF_JMP | BPF_EXIT, R0, R0, 0, 0);
  }
  void leave_unless(unsigned condition, Reg reg, std::int32_t value) {
    unless(condition, reg, value, [&] { leave(); });
  }

  // Leaves r0 at the key's value, which starts as zeros; or at null if the map is full.
  void find_or_add(int map, int key) {
    on_map(BPF_FUNC_map_lookup_elem, map, key);
    unless(BPF_JNE, R0, 0, [&] {
      for (const int offset : {0, 8, 16})
        emit(BPF_ST | BPF_MEM | BPF_DW, Top, R0, static_cast<std::int16_t>(zeros_slot + offset), 0);
      address(R3, zeros_slot);
      with_number(BPF_MOV, R4, BPF_NOEXIST);
      on_map(BPF_FUNC_map_update_elem, map, key);
      on_map(BPF_FUNC_map_lookup_elem, map, key);
    });
  }
  void count() {
    unless(BPF_JEQ, R0, 0, [&] {
      with_number(BPF_MOV, R1, 1);
      add_atomically(R0, 0, R1);
    });
  }

  // Leaves other processes alone. With the registers at r6, it sets r7 to the cookie and r8 to the function's number.
  void begin(const ProgramSettings& settings) {
    wide(R1, settings.namespace_device);
    wide(R2, settings.namespace_inode);
    address(R3, thread_slot);
    with_number(BPF_MOV, R4, 8);
    call(BPF_FUNC_get_ns_current_pid_tgid);
    emit(BPF_LDX | BPF_MEM | BPF_W, R0, Top, thread_slot + 4, 0);
    leave_unless(BPF_JEQ, R0, settings.pid);
    move(R1, R6);
    call(BPF_FUNC_get_attach_cookie);
    move(R7, R0);
    move_low_half(R8, R0);
  }
  void make_start_key() {
    load(R1, Top, thread_slot);
    store(Top, key_slot, R1);
    load(R1, R6, rsp_offset);
    store(Top, key_slot + 8, R1);
    store(Top, key_slot + 16, R8);
  }

  std::vector<bpf_insn> finish() {
    leave();
    return std::move(code_);
  }

 private:
  std::vector<bpf_insn> code_;
};

}  // namespace

std::vector<bpf_insn> entry_program(const ProgramSettings& settings) {
  Assembler code;
  code.move(R6, R1);
  code.begin(settings);
  code.store(Top, key_slot, R8);
  code.on_map(BPF_FUNC_map_lookup_elem, settings.totals, key_slot);
  code.count();

  code.address(R1, key_slot + 8);
  code.with_number(BPF_MOV, R2, 8);
  code.load(R3, R6, rsp_offset);
  code.call(BPF_FUNC_probe_read_user);
  code.load(R1, R6, rip_offset);
  code.store(Top, key_slot + 16, R1);
  code.find_or_add(settings.callers, key_slot);
  code.count();
  if (settings.starts < 0) return code.finish();

  code.find_or_add(settings.entries, thread_slot);
  code.leave_unless(BPF_JNE, R0, 0);
  code.load(R9, R0, 0);
  code.with_number(BPF_ADD, R9, 1);
  code.store(R0, 0, R9);
  code.store(Top, value_slot + 8, R9);
  code.make_start_key();
  code.call(BPF_FUNC_ktime_get_ns);
  code.with_number(BPF_RSH, R7, 32);
  code.with_number(BPF_MUL, R7, settings.step_cost);
  code.with_register(BPF_ADD, R0, R7);
  code.store(Top, value_slot, R0);
  code.address(R3, value_slot);
  code.with_number(BPF_MOV, R4, BPF_ANY);
  code.on_map(BPF_FUNC_map_update_elem, settings.starts, key_slot);
  return code.finish();
}

std::vector<bpf_insn> exit_program(const ProgramSettings& settings) {
  Assembler code;
  code.move(R6, R1);
  code.call(BPF_FUNC_ktime_get_ns);
  code.move(R9, R0);
  code.begin(settings);
  code.make_start_key();
  code.on_map(BPF_FUNC_map_lookup_elem, settings.starts, key_slot);
  code.leave_unless(BPF_JNE, R0, 0);
  code.load(R1, R0, 0);
  code.with_register(BPF_SUB, R9, R1);
  code.load(R7, R0, 8);
  code.on_map(BPF_FUNC_map_delete_elem, settings.starts, key_slot);
  code.on_map(BPF_FUNC_map_lookup_elem, settings.entries, thread_slot);
  code.leave_unless(BPF_JNE, R0, 0);
  code.load(R1, R0, 0);
  code.with_register(BPF_SUB, R1, R7);
  code.with_number(BPF_MUL, R1, settings.inner_call_cost);
  code.with_register(BPF_SUB, R9, R1);
  code.unless(BPF_JSGE, R9, 0, [&] { code.with_number(BPF_MOV, R9, 0); });

  // The bucket keeps the time's top six bits: r1 becomes a mask of all the bits below those.
  code.move(R1, R9);
  code.with_number(BPF_RSH, R1, 6);
  for (const int shift : {1, 2, 4, 8, 16, 32}) {
    code.move(R2, R1);
    code.with_number(BPF_RSH, R2, shift);
    code.with_register(BPF_OR, R1, R2);
  }
  code.with_number(BPF_XOR, R1, -1);
  code.with_register(BPF_AND, R1, R9);
  code.store(Top, key_slot, R8);
  code.store(Top, key_slot + 8, R1);
  code.find_or_add(settings.buckets, key_slot);
  code.leave_unless(BPF_JNE, R0, 0);
  code.with_number(BPF_MOV, R1, 1);
  code.add_atomically(R0, 0, R1);
  code.add_atomically(R0, 8, R9);
  code.load(R1, R0, 16);
  code.with_register(BPF_SUB, R1, R9);
  code.unless(BPF_JSGE, R1, 0, [&] { code.store(R0, 16, R9); });
  return code.finish();
}

}  // namespace prof::platform
