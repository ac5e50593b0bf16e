#include "symbolize/debug_info/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace prof {
namespace {

char* demangled_or_null(std::string_view name) {
  if (name.starts_with("_Z")) return llvm::itaniumDemangle(name);
  if (name.starts_with("_R")) return llvm::rustDemangle(name);
  if (!name.starts_with('?')) return nullptr;
  const auto flags = static_cast<llvm::MSDemangleFlags>(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                                                        llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
  return llvm::microsoftDemangle(name, nullptr, nullptr, flags);
}

// Rust's older names are Itanium paths that end in a hash, with punctuation spelt out between dollar signs.
std::string without_rust_escapes(std::string name) {
  constexpr std::size_t hash_size = 16;
  const std::size_t hash = name.rfind("::h");
  if (hash == std::string::npos || name.size() < hash + 3 + hash_size ||
      std::min(name.find_first_not_of("0123456789abcdef", hash + 3), name.size()) != hash + 3 + hash_size) {
    return name;
  }
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> escapes{{{"..", "::"},
                                                                                  {"$LT$", "<"},
                                                                                  {"$GT$", ">"},
                                                                                  {"$LP$", "("},
                                                                                  {"$RP$", ")"},
                                                                                  {"$RF$", "&"},
                                                                                  {"$BP$", "*"},
                                                                                  {"$C$", ","},
                                                                                  {"$SP$", "@"}}};
  std::string plain;
  for (std::string_view rest = std::string_view(name).substr(0, hash); !rest.empty();) {
    const bool starts_part = plain.empty() || plain.ends_with("::");
    if (starts_part && rest.starts_with("_$")) rest.remove_prefix(1);
    const auto escape = std::ranges::find_if(escapes, [&](const auto& known) { return rest.starts_with(known.first); });
    unsigned char code = 0;
    if (escape != escapes.end()) {
      plain += escape->second;
      rest.remove_prefix(escape->first.size());
    } else if (rest.starts_with("$u") && rest.size() >= 5 && rest[4] == '$' &&
               std::from_chars(&rest[2], &rest[4], code, 16).ptr == &rest[4]) {
      plain += static_cast<char>(code);
      rest.remove_prefix(5);
    } else {
      plain += rest.front();
      rest.remove_prefix(1);
    }
  }
  return plain;
}

// A function that pops its own arguments has their size after its name, and before the suffix of a clone. Microsoft's
// C++ names say that in another way.
std::string without_argument_size(std::string_view name) {
  const std::size_t at = name.rfind('@');
  if (name.starts_with('?') || at == 0 || at == std::string_view::npos) return std::string(name);
  const std::size_t end = std::min(name.find_first_not_of("0123456789", at + 1), name.size());
  if (end == at + 1 || (end < name.size() && name[end] != '.')) return std::string(name);
  return std::string(name.substr(0, name[at - 1] == '@' ? at - 1 : at)).append(name.substr(end));
}

}  // namespace

std::string undecorated_symbol(std::string_view name) {
  const std::string bare = without_argument_size(name);
  const bool is_vectorcall = name.find("@@") != std::string_view::npos;
  const bool has_prefix = !is_vectorcall && (name.starts_with('_') || (name.starts_with('@') && bare != name));
  return bare.substr(has_prefix ? 1 : 0);
}

std::string undecorated_export(std::string_view name) {
  const std::string bare = without_argument_size(name);
  const bool is_itanium = bare.starts_with("_Z") && demangle(bare) != bare;
  return bare == name || is_itanium ? bare : undecorated_symbol(name);
}

bool is_legacy_rust(std::string_view mangled) {
  constexpr std::size_t ending = std::string_view("17h0123456789abcdefE").size();
  return mangled.starts_with("_ZN") && mangled.size() > ending && mangled.ends_with('E') &&
         mangled.substr(mangled.size() - ending).starts_with("17h");
}

std::string demangle(std::string_view name) {
  // A symbol's version, or "@plt", follows an Itanium name and is no part of it.
  const std::string_view mangled = name.starts_with("_Z") ? name.substr(0, name.find('@')) : name;
  const std::unique_ptr<char, decltype(&std::free)> text(demangled_or_null(mangled), &std::free);
  return text ? without_rust_escapes(text.get()) + std::string(name.substr(mangled.size())) : std::string(name);
}

}  // namespace prof
