#include "core/record/wow64.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "core/base/byte_reader.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

struct Links {
  std::uint32_t next;
  std::uint32_t previous;
};

bool is_list_head(RemoteMemory& memory, std::uint32_t address) {
  try {
    const auto head = memory.fixed<Links>(address);
    return memory.fixed<Links>(head.next).previous == address && memory.fixed<Links>(head.previous).next == address;
  } catch (const Error&) {
    return false;  // the number is no address
  }
}

}  // namespace

std::string unredirected_path(const std::string& path, std::string_view windows_folder) {
  // From "File System Redirector" in Microsoft's documentation.
  constexpr std::array exempt{"catroot\\", "catroot2\\", "driverstore\\", "drivers\\etc\\", "logfiles\\", "spool\\"};
  const std::string system = lower_case(windows_folder) + "\\system32\\";
  const std::string lower = lower_case(path);
  const auto is_in = [&](const char* folder) { return lower.starts_with(system + folder); };
  if (!is_in("") || std::ranges::any_of(exempt, is_in)) return path;
  return path.substr(0, windows_folder.size()) + "\\SysWOW64\\" + path.substr(system.size());
}

bool is_system_call_stub(std::string_view code) {
  constexpr std::size_t move_size = 5;
  return code.size() == system_call_stub_size && code[0] == '\xb8' && code[move_size] == '\xba' &&
         code.ends_with("\xff\xd2");
}

std::optional<std::uint64_t> find_export_of_32_bit(RemoteMemory& memory, std::uint64_t base, std::string_view name) {
  constexpr std::uint64_t header_pointer = 0x3c;  // e_lfanew
  constexpr std::uint64_t magic_in_header = 24;
  constexpr std::uint16_t magic_of_32_bit = 0x10b;
  constexpr std::uint64_t exports_in_header = 120;
  struct Directory {
    std::array<std::uint32_t, 6> unused;
    std::uint32_t name_count;
    std::uint32_t addresses;
    std::uint32_t names;
    std::uint32_t ordinals;
  };
  const auto rva_at = [&](std::uint64_t address) { return base + memory.fixed<std::uint32_t>(address); };
  const std::uint64_t header = rva_at(base + header_pointer);
  if (memory.fixed<std::uint16_t>(header + magic_in_header) != magic_of_32_bit ||
      rva_at(header + exports_in_header) == base)
    return std::nullopt;
  const auto table = memory.fixed<Directory>(rva_at(header + exports_in_header));

  // The names are sorted.
  const auto name_at = [&](std::uint64_t index) {
    std::string text;
    const std::uint64_t start = rva_at(base + table.names + index * sizeof(std::uint32_t));
    while (text.size() <= name.size() && memory.fixed<char>(start + text.size()) != '\0')
      text += memory.fixed<char>(start + text.size());
    return text;
  };
  const auto indexes = std::views::iota(std::uint32_t{0}, table.name_count);
  const auto found = std::ranges::partition_point(indexes, [&](std::uint32_t index) { return name_at(index) < name; });
  if (found == indexes.end() || name_at(*found) != name) return std::nullopt;
  const auto ordinal = memory.fixed<std::uint16_t>(base + table.ordinals + *found * sizeof(std::uint16_t));
  return rva_at(base + table.addresses + ordinal * sizeof(std::uint32_t));
}

std::optional<std::uint64_t> find_list_used_by(RemoteMemory& memory, std::uint64_t function) {
  constexpr std::uint64_t longest_function = 256;
  constexpr std::uint64_t largest_module = 4 << 20;
  std::set<std::uint64_t> heads;
  for (std::uint64_t offset = 0; offset < longest_function; ++offset) {
    const auto number = memory.fixed<std::uint32_t>(function + offset);
    if (number - function < largest_module && is_list_head(memory, number)) heads.insert(number);
  }
  return heads.size() == 1 ? std::optional(*heads.begin()) : std::nullopt;
}

}  // namespace prof
