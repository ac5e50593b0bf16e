#pragma once

#include <cstdint>
#include <optional>

#include "symbolize/unwind/frame_registers.h"

namespace prof {

// How to get from one address of x86 code to its caller. The canonical frame address (CFA) is the caller's rsp.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    Step,           // follow the slots below
    Root,           // there is no caller
    NoTable,        // no CFI covers the address
    Inexpressible,  // the CFI needs other registers, or arithmetic
  };
  enum class Base : std::uint8_t { Rsp, Rbp, Cfa };
  struct Slot {
    Base base = Base::Cfa;
    std::int32_t offset = 0;
  };
  enum class Saved : std::uint8_t { Unchanged, InSlot, Lost };

  Kind kind = Kind::NoTable;
  bool cfa_is_stored = false;    // the CFA is the slot's contents, not its address: the stack was realigned
  bool is_signal_frame = false;  // the caller was interrupted, and made no call
  Saved rbp_state = Saved::Unchanged;
  Slot cfa{Base::Rsp, 8};
  Slot return_address{Base::Cfa, -8};
  Slot rbp;

  bool needs_rbp() const { return cfa.base == Base::Rbp; }
  // As compilers write nearly all: see Walk::move_plainly_to.
  bool is_plain(const Arch& arch = x86_64) const {
    return !cfa_is_stored && return_address.base == Base::Cfa && return_address.offset == -arch.word_size &&
           rbp.base == Base::Cfa;
  }
};

// A function that has pushed so many words and saved nothing.
constexpr UnwindRule leaf_rule(const Arch& arch, std::int32_t pushed_words = 0) {
  return {.kind = UnwindRule::Kind::Step,
          .cfa = {UnwindRule::Base::Rsp, (1 + pushed_words) * arch.word_size},
          .return_address = {UnwindRule::Base::Cfa, -arch.word_size}};
}

// The caller's registers by a Step rule, unless the copy lacks something.
[[gnu::always_inline]] inline std::optional<FrameRegisters> apply(const UnwindRule& rule, const FrameRegisters& frame,
                                                                  const StackReader& stack) {
  using Base = UnwindRule::Base;
  if (rule.needs_rbp() && !frame.fp) return std::nullopt;
  std::uint64_t cfa = 0;
  const auto address_of = [&](UnwindRule::Slot slot) {
    return (slot.base == Base::Cfa ? cfa : slot.base == Base::Rsp ? frame.sp : frame.fp.value_or(0)) + slot.offset;
  };
  cfa = address_of(rule.cfa);
  if (rule.cfa_is_stored) cfa = stack.read(cfa).value_or(0);
  const std::optional<std::uint64_t> return_address = stack.read(address_of(rule.return_address));
  if (!return_address || cfa == 0) return std::nullopt;

  FrameRegisters caller{*return_address, cfa, frame.fp, !rule.is_signal_frame};
  if (rule.rbp_state == UnwindRule::Saved::Lost) caller.fp.reset();
  // In an epilog, the CFI still points at the slot from which rbp has been popped. That is below rsp, so it was not
  // copied, and rbp has the caller's value already.
  if (rule.rbp_state == UnwindRule::Saved::InSlot && address_of(rule.rbp) >= frame.sp) {
    caller.fp = stack.read(address_of(rule.rbp));
  }
  return caller;
}

}  // namespace prof
