#include "core/base/text/function_name.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace prof {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

// The length of `operator<<` or its like at the start of the text, whose brackets pair with nothing; otherwise 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  for (const std::string_view sign : {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", " "}) {
    if (text.substr(word.size()).starts_with(sign)) return word.size() + sign.size();
  }
  return 0;
}

std::string with_template_arguments_as(std::string_view name, std::string_view replacement) {
  std::string result;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (const std::size_t length = operator_length(name.substr(at))) {
      if (depth == 0) result += name.substr(at, length);
      at += length - 1;
    } else if (name[at] == '<' && (depth > 0 || (at > 0 && std::string_view(": .").find(name[at - 1]) == npos))) {
      if (depth++ == 0) result += replacement;
    } else if (name[at] == '>' && depth > 0 && name[at - 1] != '-') {
      --depth;
    } else if (depth == 0) {
      result += name[at];
    }
  }
  return depth == 0 ? result : std::string(name);
}

struct Parts {
  std::string_view name;
  std::string_view parameters;  // with the qualifiers after them
};

// Of a name that has no suffix. The return type, which only templates show, is dropped.
Parts split_signature(std::string_view text) {
  std::size_t name_start = 0;
  std::size_t parameters = npos;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (const std::size_t length = operator_length(rest)) {
      const bool is_conversion = rest[length - 1] == ' ';
      at += (is_conversion ? std::min(rest.find('('), rest.size()) : length) - 1;
    } else if (std::string_view("(<{[`").find(rest[0]) != npos) {
      if (depth++ == 0 && rest[0] == '(' && !rest.starts_with("(anonymous") && at > name_start) parameters = at;
    } else if (depth > 0 &&
               (std::string_view(")>}]").find(rest[0]) != npos || (rest[0] == '\'' && text.find('`') < at))) {
      --depth;
    } else if (depth == 0 && rest.starts_with("::")) {
      parameters = npos;  // those were an enclosing function's
    } else if (depth == 0 && rest[0] == ' ' && parameters == npos &&
               text.substr(0, at).find('(', name_start + 1) == npos) {
      name_start = at + 1;
    }
  }
  if (parameters == npos || parameters < name_start) return {text, {}};
  const std::string_view name = text.substr(name_start, parameters - name_start);
  const bool has_return_type = name.ends_with('>') || name.ends_with(']');
  return {has_return_type ? name : text.substr(0, parameters), text.substr(parameters)};
}

// Where a clone's suffix, or a marker such as "@plt" or " [thunk]", starts.
std::size_t suffix_start(std::string_view name) {
  const std::size_t marker = name.ends_with(']') ? name.rfind(" [") : name.ends_with("@plt") ? name.size() - 4 : npos;
  return std::min(marker, without_clone_suffix(name).size());
}

}  // namespace

std::string_view without_clone_suffix(std::string_view name) {
  std::size_t end = std::min(name.rfind(" (."), name.rfind(" [separated code]"));
  for (const std::string_view suffix :
       {".cold", ".isra", ".part", ".constprop", ".lto_priv", ".llvm", ".localalias", ".specialized"}) {
    const std::size_t at = name.find(suffix);
    if (at != npos && (at + suffix.size() == name.size() || !is_word_letter(name[at + suffix.size()])))
      end = std::min(end, at);
  }
  return name.substr(0, end);
}

bool is_split_part(std::string_view name) { return name.find(".part") != npos; }

std::string short_name(std::string_view name, bool with_parameters) {
  const std::size_t suffix = suffix_start(name);
  const Parts parts = split_signature(name.substr(0, suffix));
  std::string result = with_template_arguments_as(parts.name, "<>");
  if (with_parameters) result += with_template_arguments_as(parts.parameters, "<>");
  for (const std::string_view noise :
       {"(anonymous namespace)::", "`anonymous namespace'::", "__cxx11::", "[abi:cxx11]"}) {
    for (std::size_t at = result.find(noise); at != npos; at = result.find(noise)) result.erase(at, noise.size());
  }
  return result.append(name.substr(suffix));
}

std::string base_name(std::string_view name) {
  return with_template_arguments_as(short_name(without_clone_suffix(name)), "");
}

}  // namespace prof
