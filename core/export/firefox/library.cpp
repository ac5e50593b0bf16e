#include "core/export/firefox/library.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/base/text/file_name.h"
#include "core/base/text/printable.h"

namespace prof::firefox {
namespace {

// Breakpad reads the first 16 bytes of a build ID as a little-endian GUID, and gives it the age 0.
std::string breakpad_id(const ElfOrigin& elf) {
  if (elf.build_id.empty()) return {};
  constexpr std::array<std::size_t, 16> byte_order{3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
  std::string digits = elf.build_id;
  digits.resize(2 * byte_order.size(), '0');
  std::ranges::transform(digits, digits.begin(), [](unsigned char digit) { return std::toupper(digit); });
  std::string id;
  for (const std::size_t byte : byte_order) id += digits.substr(2 * byte, 2);
  return id + '0';
}

std::string breakpad_id(const PdbReference& pdb) {
  return pdb.guid.empty() ? "" : fmt::format("{}{:x}", pdb.guid, pdb.age);
}

// A server counts addresses from the binary's first segment. That is at 0, except in a program that is not PIE, and a
// recording does not say where. Given the ID of such a program, the server would show other instructions.
bool may_have_fixed_address(const Profile& profile, ModuleId id) {
  constexpr std::uint64_t lowest_fixed_address = 0x200000;  // lld's; GNU ld's is twice that
  return profile.modules[id].name().find(".so") == std::string_view::npos &&
         std::ranges::none_of(profile.frames, [&](const Frame& frame) {
           return frame.module == id && frame.address < lowest_fixed_address;
         });
}

}  // namespace

Json describe_library(const Profile& profile, ModuleId id) {
  const Module& module = profile.modules[id];
  std::string debug_path = module.path;
  std::string debug_id;
  std::string code_id;
  if (module.kind() == ModuleKind::Elf && !may_have_fixed_address(profile, id)) {
    debug_id = breakpad_id(module.elf());
    code_id = module.elf().build_id;
  } else if (module.kind() == ModuleKind::Pe) {
    const PeOrigin& pe = module.pe();
    if (!pe.pdb.path.empty()) debug_path = pe.pdb.path;
    debug_id = breakpad_id(pe.pdb);
    if (pe.image_size > 0) code_id = fmt::format("{:08X}{:x}", pe.timestamp, pe.image_size);
  }
  return {{"arch", module.is_32_bit() ? "x86" : "x86_64"},
          {"name", printable(module.name())},
          {"path", printable(module.path)},
          {"debugName", printable(file_name_of(debug_path))},
          {"debugPath", printable(debug_path)},
          {"breakpadId", printable(debug_id)},
          {"codeId", code_id.empty() ? Json() : Json(printable(code_id))}};
}

}  // namespace prof::firefox
