#include "core/record/pe_exports.h"

#include <algorithm>
#include <ranges>

namespace prof {
namespace {

constexpr std::uint64_t pe_header_offset = 0x3c;  // IMAGE_DOS_HEADER.e_lfanew
constexpr std::uint64_t magic_offset = 0x18;      // in IMAGE_NT_HEADERS
constexpr std::uint64_t number_of_names = 0x18;   // in IMAGE_EXPORT_DIRECTORY, where the three tables follow it

struct HeaderLayout {
  std::uint16_t magic;
  std::uint64_t export_directory;  // its offset in IMAGE_NT_HEADERS
};
constexpr HeaderLayout pe32{0x10b, 0x78};
constexpr HeaderLayout pe32_plus{0x20b, 0x88};

struct Tables {
  std::uint32_t count;
  std::uint32_t addresses;
  std::uint32_t names;  // sorted
  std::uint32_t ordinals;
};

}  // namespace

std::optional<std::uint64_t> find_pe_export(RemoteMemory& memory, std::uint64_t base, std::string_view name,
                                            const Arch& arch) {
  const auto rva_at = [&](std::uint64_t rva) -> std::uint64_t { return memory.fixed<std::uint32_t>(base + rva); };
  const HeaderLayout& layout = arch.is_32_bit() ? pe32 : pe32_plus;
  const std::uint64_t header = rva_at(pe_header_offset);
  if (memory.fixed<std::uint16_t>(base + header + magic_offset) != layout.magic) return std::nullopt;
  const std::uint64_t directory = rva_at(header + layout.export_directory);
  if (directory == 0) return std::nullopt;
  const auto tables = memory.fixed<Tables>(base + directory + number_of_names);

  const auto order = [&](std::uint32_t index) {
    return memory.compare_string(base + rva_at(tables.names + index * sizeof(std::uint32_t)), name);
  };
  const auto indexes = std::views::iota(std::uint32_t{0}, tables.count);
  const auto found = std::ranges::partition_point(indexes, [&](std::uint32_t index) { return order(index) < 0; });
  if (found == indexes.end() || order(*found) != 0) return std::nullopt;
  const auto ordinal = memory.fixed<std::uint16_t>(base + tables.ordinals + *found * sizeof(std::uint16_t));
  return base + rva_at(tables.addresses + ordinal * sizeof(std::uint32_t));
}

}  // namespace prof
