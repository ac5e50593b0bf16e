#include "symbolize/unwind/inferred/symbolic_frame.h"

#include <algorithm>
#include <span>

#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

// Registers are saved first, so a function with more stores than this loses only some of its variables.
constexpr std::size_t most_stores = 48;

Register register_at(std::size_t index) { return static_cast<Register>(index); }

bool is_on_entry_stack(const std::optional<SymbolicValue>& value) {
  return value && value->base == Register::Rsp && value->loads == 0;
}

std::int64_t offset_of(const SymbolicValue& value) { return static_cast<std::int32_t>(value.offsets[0]); }

}  // namespace

SymbolicValue SymbolicValue::plus(std::int64_t offset) const {
  SymbolicValue sum = *this;
  sum.offsets[loads] += static_cast<std::uint32_t>(offset);
  return sum;
}

std::optional<SymbolicValue> SymbolicValue::loaded() const {
  if (loads + std::size_t{1} == offsets.size()) return std::nullopt;
  return SymbolicValue{base, static_cast<std::uint8_t>(loads + 1), offsets, is_approximate};
}

std::optional<std::uint64_t> SymbolicValue::evaluate(const KnownRegisters& registers, const StackReader& stack,
                                                     std::int32_t correction) const {
  std::optional<std::uint64_t> value = registers[base];
  if (value && is_approximate) *value += correction;
  for (std::size_t index = 0; value && index <= loads; ++index) {
    *value += static_cast<std::int32_t>(offsets[index]);
    if (index < loads) value = stack.read(*value);
  }
  return value;
}

bool InferredRule::apply(KnownRegisters& registers, const StackReader& stack, std::int32_t correction) const {
  const KnownRegisters own = registers;
  const std::optional<std::uint64_t> slot = return_slot.evaluate(own, stack, correction);
  const std::optional<std::uint64_t> return_address = slot ? stack.read(*slot) : std::nullopt;
  if (!return_address) return false;
  for (std::size_t index = 0; index < caller_registers.size(); ++index) {
    const std::optional<SymbolicValue>& value = caller_registers[index];
    registers.set(register_at(index), value ? value->evaluate(own, stack, correction) : std::nullopt);
  }
  registers.set(Register::Rip, return_address);
  registers.set(Register::Rsp, *slot + word_size);
  return true;
}

bool InferredRule::step(Walk& walk, std::int32_t correction) const {
  return walk.move_by([&](KnownRegisters& registers) { return apply(registers, walk.stack(), correction); }, true);
}

SymbolicFrame::SymbolicFrame(const Arch& arch) : word_size_(arch.word_size) {
  for (std::size_t index = 0; index < registers_.size(); ++index) registers_[index] = SymbolicValue{register_at(index)};
}

SymbolicFrame::Value SymbolicFrame::address(Register base, std::int64_t offset) const {
  return (*this)[base] ? Value((*this)[base]->plus(offset)) : std::nullopt;
}

SymbolicFrame::Value SymbolicFrame::load(const Value& address) const {
  if (!address) return std::nullopt;
  const auto stored = std::ranges::find(stores_, *address, &std::pair<SymbolicValue, Value>::first);
  return stored != stores_.end() ? stored->second : address->loaded();
}

void SymbolicFrame::store(const Value& address, const Value& value) {
  if (!address) return;
  const auto stored = std::ranges::find(stores_, *address, &std::pair<SymbolicValue, Value>::first);
  if (stored != stores_.end()) {
    stored->second = value;
  } else if (stores_.size() < most_stores) {
    stores_.emplace_back(*address, value);
  }
}

void SymbolicFrame::pop(std::optional<Register> into) {
  const Value value = load((*this)[Register::Rsp]);
  (*this)[Register::Rsp] = address(Register::Rsp, word_size_);
  if (into) (*this)[*into] = value;
}

void SymbolicFrame::run(const RegisterEffect& effect) {
  SymbolicFrame& self = *this;
  const Value value = effect.value ? self[*effect.value] : std::nullopt;
  switch (effect.kind) {
    case RegisterEffect::Kind::Copy:
      self[*effect.value] = address(effect.base, effect.offset);
      break;
    case RegisterEffect::Kind::Load:
      self[*effect.value] = load(address(effect.base, effect.offset));
      break;
    case RegisterEffect::Kind::Store:
      store(address(effect.base, effect.offset), value);
      break;
    case RegisterEffect::Kind::Push:
      self[Register::Rsp] = address(Register::Rsp, -word_size_);
      store(self[Register::Rsp], value);
      break;
    case RegisterEffect::Kind::Leave:
      self[Register::Rsp] = self[Register::Rbp];
      pop(Register::Rbp);
      break;
    case RegisterEffect::Kind::Pop:
      pop(effect.value);
      break;
    case RegisterEffect::Kind::Other:
      for (std::size_t index = 0; index < registers_.size(); ++index) {
        if (effect.overwritten[index]) registers_[index].reset();
      }
  }
}

void SymbolicFrame::pass_call(const CallEffect& effect) {
  has_passed_call_ = true;
  Value& top = (*this)[Register::Rsp];
  top = address(Register::Rsp, effect.popped.value_or(0));
  if (top && !effect.popped) top->is_approximate = true;
  if (effect.builds_frame) top = (*this)[Register::Rbp] = std::nullopt;
}

std::optional<InferredRule> SymbolicFrame::rule_before() const {
  const Value& slot = (*this)[Register::Rsp];
  if (!slot || (is_on_entry_stack(slot) && !slot->is_approximate && offset_of(*slot) < 0)) return std::nullopt;
  return InferredRule{*slot, registers_, has_passed_call_, word_size_};
}

std::optional<InferredRule> SymbolicFrame::rule_after() const {
  // Once the stack has been realigned, some other register has its old value.
  constexpr std::array anchors{Register::Rsp, Register::Rbp, Register::Rbx,
                               Register::Rax, Register::R10, Register::R11};
  // In 32-bit code, GCC keeps it in ecx, but only until the first call.
  constexpr std::array anchors_of_32_bit{Register::Rsp, Register::Rbp, Register::Rbx, Register::Rcx};
  const std::span<const Register> choices =
      word_size_ == x86_64.word_size ? std::span<const Register>(anchors)
                                     : std::span(anchors_of_32_bit).first(anchors_of_32_bit.size() - has_passed_call_);
  auto anchor = std::ranges::find_if(
      choices, [&](Register name) { return is_on_entry_stack((*this)[name]) && !(*this)[name]->is_approximate; });
  if (anchor == choices.end()) anchor = choices.begin();
  const Value& place = (*this)[*anchor];
  if (!is_on_entry_stack(place)) return std::nullopt;
  InferredRule rule{
      .return_slot = SymbolicValue{.base = *anchor, .is_approximate = place->is_approximate}.plus(-offset_of(*place)),
      .passes_call = has_passed_call_,
      .word_size = word_size_};
  for (std::size_t index = 0; index < registers_.size(); ++index) {
    const SymbolicValue original{register_at(index)};
    const auto saved = std::ranges::find_if(stores_, [&](const auto& store) {
      return store.second == original && is_on_entry_stack(store.first) && !store.first.is_approximate;
    });
    if (registers_[index] == original) {
      rule.caller_registers[index] = original;
    } else if (saved != stores_.end()) {
      rule.caller_registers[index] = rule.return_slot.plus(offset_of(saved->first)).loaded();
    }
  }
  return rule;
}

}  // namespace prof
