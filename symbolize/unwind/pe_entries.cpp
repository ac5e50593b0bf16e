#include "symbolize/unwind/pe_entries.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace prof {

bool starts_threads(const Module& module) {
  constexpr std::array names{"ntdll.dll", "kernel32.dll", "kernelbase.dll"};
  return std::ranges::any_of(names, [&](llvm::StringRef name) { return name.equals_insensitive(module.name()); });
}

std::vector<std::uint64_t> export_addresses(const PeImage& image) {
  std::vector<std::uint64_t> addresses;
  try {
    for (const PeImage::Export& function : image.exported_functions()) addresses.push_back(function.address);
  } catch (const Error&) {
    return {};
  }
  return addresses;
}

}  // namespace prof
