#include "symbolize/unwind/pe32/frame_program.h"

#include <array>
#include <charconv>
#include <map>
#include <variant>
#include <vector>

#include "core/base/text/split.h"
#include "symbolize/unwind/pe32/listed_frame.h"

namespace prof {
namespace {

struct Unknown {};
using Value = std::variant<Unknown, std::uint32_t, SymbolicValue>;

// In the order of Register.
constexpr std::array<std::string_view, 8> register_names{"$eax", "$ecx", "$edx", "$ebx",
                                                         "$esp", "$ebp", "$esi", "$edi"};

Value loaded(const Value& address) {
  const auto* symbolic = std::get_if<SymbolicValue>(&address);
  const std::optional<SymbolicValue> word = symbolic ? symbolic->loaded() : std::nullopt;
  return word ? Value(*word) : Unknown{};
}

// The other operators only align a frame, or are not used by compilers.
Value combined(const Value& left, char operation, const Value& right) {
  const auto* number = std::get_if<std::uint32_t>(&right);
  if (!number || (operation != '+' && operation != '-')) return Unknown{};
  const std::uint32_t addend = operation == '+' ? *number : 0 - *number;
  if (const auto* symbolic = std::get_if<SymbolicValue>(&left)) return symbolic->plus(addend);
  if (const auto* other = std::get_if<std::uint32_t>(&left)) return *other + addend;
  return Unknown{};
}

class Machine {
 public:
  explicit Machine(const FrameSizes& sizes) {
    for (std::size_t index = 0; index < register_names.size(); ++index)
      variables_[register_names[index]] = SymbolicValue{static_cast<Register>(index)};
    const SymbolicValue top{.base = Register::Rsp, .is_approximate = true};
    variables_["$esp"] = top;
    variables_[".raSearch"] = variables_[".raSearchStart"] = top.plus(sizes.locals).plus(sizes.saved_registers);
    variables_[".cbLocals"] = sizes.locals;
    variables_[".cbSavedRegs"] = sizes.saved_registers;
    variables_[".cbParams"] = sizes.parameters;
  }

  // False if it lacks operands.
  bool run(std::string_view word) {
    const bool is_operator = word.size() == 1 && std::string_view("+-*/%@=^").find(word[0]) != std::string_view::npos;
    if (!is_operator) {
      std::uint32_t number = 0;
      const bool is_number = std::from_chars(word.data(), word.data() + word.size(), number).ec == std::errc();
      stack_.push_back({word, is_number ? Value(number) : variables_[word]});
      return true;
    }
    if (stack_.size() < (word == "^" ? 1 : 2)) return false;
    const Value right = pop().value;
    if (word == "^") {
      stack_.push_back({{}, loaded(right)});
    } else if (word == "=") {
      variables_[pop().name] = right;
    } else {
      const Value left = pop().value;
      stack_.push_back({{}, combined(left, word[0], right)});
    }
    return true;
  }

  std::optional<SymbolicValue> value_of(std::string_view name) {
    const auto* symbolic = std::get_if<SymbolicValue>(&variables_[name]);
    return symbolic ? std::optional(*symbolic) : std::nullopt;
  }

 private:
  struct Operand {
    std::string_view name;
    Value value;
  };

  Operand pop() {
    const Operand top = stack_.back();
    stack_.pop_back();
    return top;
  }

  std::map<std::string_view, Value> variables_;
  std::vector<Operand> stack_;
};

}  // namespace

std::optional<InferredRule> rule_of_frame_program(std::string_view program, const FrameSizes& sizes) {
  Machine machine(sizes);
  for (const std::string_view word : split(program, ' ')) {
    // Some compilers write no blank after an assignment.
    const bool is_joined = word.size() > 1 && word.starts_with('=');
    if (is_joined && !machine.run("=")) return std::nullopt;
    if (!word.empty() && !machine.run(word.substr(is_joined ? 1 : 0))) return std::nullopt;
  }
  const std::optional<SymbolicValue> return_address = machine.value_of("$eip");
  if (!return_address || return_address->loads == 0 || return_address->offsets[return_address->loads] != 0)
    return std::nullopt;

  InferredRule rule = rule_without_saves();
  rule.return_slot = *return_address;
  --rule.return_slot.loads;
  for (std::size_t index = 0; index < register_names.size(); ++index) {
    if (rule.caller_registers[index]) rule.caller_registers[index] = machine.value_of(register_names[index]);
  }
  return rule;
}

}  // namespace prof
