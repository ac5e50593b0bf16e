#include "symbolize/debug_info/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

namespace prof {
namespace {

char* demangled_or_null(std::string_view name) {
  if (name.starts_with("_Z")) return llvm::itaniumDemangle(name);
  if (!name.starts_with('?')) return nullptr;
  const auto flags = static_cast<llvm::MSDemangleFlags>(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                                                        llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
  return llvm::microsoftDemangle(name, nullptr, nullptr, flags);
}

}  // namespace

std::string demangle(std::string_view name) {
  // A symbol's version, or "@plt", follows an Itanium name and is no part of it.
  const std::string_view mangled = name.starts_with("_Z") ? name.substr(0, name.find('@')) : name;
  const std::unique_ptr<char, decltype(&std::free)> text(demangled_or_null(mangled), &std::free);
  return text ? text.get() + std::string(name.substr(mangled.size())) : std::string(name);
}

}  // namespace prof
