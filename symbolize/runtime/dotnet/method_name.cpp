#include "symbolize/runtime/dotnet/method_name.h"

#include <vector>

namespace prof {

std::string readable_method_name(std::string_view name) {
  enum class Bracket : char { Array, Arguments, Argument };
  std::vector<Bracket> open;
  const auto is_in = [&](Bracket kind) { return !open.empty() && open.back() == kind; };
  std::string text;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (letter == '`') {
      at = std::min(name.find_first_not_of("0123456789", at + 1), name.size()) - 1;
    } else if (letter == '[') {
      open.push_back(is_in(Bracket::Arguments)           ? Bracket::Argument
                     : name.substr(at).starts_with("[[") ? Bracket::Arguments
                                                         : Bracket::Array);
      text += is_in(Bracket::Arguments) ? "<" : is_in(Bracket::Array) ? "[" : "";
    } else if (letter == ']' && !open.empty()) {
      text += is_in(Bracket::Arguments) ? ">" : is_in(Bracket::Array) ? "]" : "";
      open.pop_back();
    } else if (letter == ',' && is_in(Bracket::Argument)) {
      at = std::min(name.find(']', at), name.size()) - 1;  // the argument's assembly
    } else if (letter == ',' && is_in(Bracket::Arguments)) {
      text += ", ";
    } else {
      text += letter == '+' ? '.' : letter;
    }
  }
  return text;
}

}  // namespace prof
