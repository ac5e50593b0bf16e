#include "symbolize/unwind/cfi/cfi_rows.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <span>

namespace prof {
namespace {

using Base = UnwindRule::Base;
using Kind = UnwindRule::Kind;
using Expression = std::span<const Dwarf_Op>;

// An architecture's numbers in DWARF.
struct Numbers {
  unsigned frame_pointer;
  unsigned stack_pointer;
  unsigned instruction_pointer;
  unsigned word_shift;
};
constexpr Numbers numbers_of_64_bit{6, 7, 16, 3};
constexpr Numbers numbers_of_32_bit{5, 4, 8, 2};

std::optional<UnwindRule::Slot> slot_at(Base base, Dwarf_Word offset) {
  const auto value = static_cast<std::int64_t>(offset);
  if (value != static_cast<std::int32_t>(value)) return std::nullopt;
  return UnwindRule::Slot{base, static_cast<std::int32_t>(value)};
}

std::optional<UnwindRule::Slot> register_slot(const Dwarf_Op& op, const Numbers& numbers) {
  const bool is_extended = op.atom == DW_OP_bregx;
  const Dwarf_Word number = is_extended ? op.number : op.atom - Dwarf_Word{DW_OP_breg0};
  if (number != numbers.frame_pointer && number != numbers.stack_pointer) return std::nullopt;
  return slot_at(number == numbers.frame_pointer ? Base::Rbp : Base::Rsp, is_extended ? op.number2 : op.number);
}

// Where a register was saved. libdw starts each such expression by pushing the CFA.
std::optional<UnwindRule::Slot> saved_slot(Expression ops, const Numbers& numbers) {
  if (ops.empty() || ops.size() > 2 || ops[0].atom != DW_OP_call_frame_cfa) {
    return ops.size() == 1 ? register_slot(ops[0], numbers) : std::nullopt;
  }
  if (ops.size() == 1) return UnwindRule::Slot{};
  return ops[1].atom == DW_OP_plus_uconst ? slot_at(Base::Cfa, ops[1].number) : register_slot(ops[1], numbers);
}

// GNU ld describes a whole PLT with one expression: each 16-byte stub has pushed a word from some byte on.
std::optional<UnwindRule::Slot> plt_cfa(Expression ops, std::uint64_t address, const Numbers& numbers) {
  if (ops.size() != 9) return std::nullopt;
  const std::array<unsigned, 9> shape{DW_OP_breg0 + numbers.stack_pointer,
                                      DW_OP_breg0 + numbers.instruction_pointer,
                                      DW_OP_lit15,
                                      DW_OP_and,
                                      ops[4].atom,
                                      DW_OP_ge,
                                      DW_OP_lit0 + numbers.word_shift,
                                      DW_OP_shl,
                                      DW_OP_plus};
  if (!std::ranges::equal(ops, shape, {}, [](const Dwarf_Op& op) { return unsigned{op.atom}; })) return std::nullopt;
  return slot_at(Base::Rsp, ops[0].number + (address % 16 + DW_OP_lit0 >= ops[4].atom ? 1U << numbers.word_shift : 0));
}

bool read_cfa(Dwarf_Frame* row, std::uint64_t address, const Numbers& numbers, UnwindRule& rule) {
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(row, &first, &count) != 0 || count == 0) return false;
  const Expression ops(first, count);
  rule.cfa_is_stored = count == 2 && ops[1].atom == DW_OP_deref;
  const auto slot = count == 1 || rule.cfa_is_stored ? register_slot(ops[0], numbers) : plt_cfa(ops, address, numbers);
  if (slot) rule.cfa = *slot;
  return slot.has_value();
}

struct RegisterRule {
  bool is_undefined = false;
  bool is_unchanged = false;
  std::optional<UnwindRule::Slot> slot;
};

RegisterRule read_register(Dwarf_Frame* row, int number, const Numbers& numbers) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(row, number, room.data(), &first, &count) != 0) return {};
  if (count == 0) return {.is_undefined = first != nullptr, .is_unchanged = first == nullptr};
  return {.slot = saved_slot({first, count}, numbers)};
}

// In newer kernels' signal frames, the CFA is only where the saved registers are, and the caller's rsp is among those.
void take_cfa_from(UnwindRule::Slot rsp, UnwindRule& rule) {
  for (UnwindRule::Slot* slot : {&rsp, &rule.return_address, &rule.rbp}) {
    const std::int64_t offset = std::int64_t{rule.cfa.offset} + slot->offset;
    if (slot->base == Base::Cfa) *slot = {rule.cfa.base, static_cast<std::int32_t>(offset)};
  }
  rule.cfa = rsp;
  rule.cfa_is_stored = true;
}

}  // namespace

UnwindRule rule_from_cfi(Dwarf_CFI* table, std::uint64_t address, const Arch& arch) {
  const Numbers& numbers = arch.is_32_bit() ? numbers_of_32_bit : numbers_of_64_bit;
  Dwarf_Frame* found = nullptr;
  if (!table || dwarf_cfi_addrframe(table, address, &found) != 0) return {};
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> row(found, &std::free);

  UnwindRule rule{.kind = Kind::Step};
  const int return_column = dwarf_frame_info(found, nullptr, nullptr, &rule.is_signal_frame);
  const RegisterRule return_address = read_register(found, return_column, numbers);
  if (return_address.is_undefined) return {.kind = Kind::Root};
  const RegisterRule rbp = read_register(found, static_cast<int>(numbers.frame_pointer), numbers);
  if (!return_address.slot || !read_cfa(found, address, numbers, rule) ||
      !(rbp.slot || rbp.is_unchanged || rbp.is_undefined)) {
    return {.kind = Kind::Inexpressible};
  }
  rule.return_address = *return_address.slot;
  if (rbp.slot) {
    rule.rbp_state = UnwindRule::Saved::InSlot;
    rule.rbp = *rbp.slot;
  } else if (rbp.is_undefined) {
    rule.rbp_state = UnwindRule::Saved::Lost;
  }
  if (rule.is_signal_frame && !rule.cfa_is_stored) {
    if (const RegisterRule rsp = read_register(found, static_cast<int>(numbers.stack_pointer), numbers); rsp.slot)
      take_cfa_from(*rsp.slot, rule);
  }
  return rule;
}

}  // namespace prof
