#include "core/calls/patching/abandoned_hooks.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/byte_reader.h"
#include "core/calls/patching/code_changes.h"
#include "core/calls/patching/stub_linker.h"

namespace prof {
namespace {

constexpr std::uint64_t largest_block = 64 << 20;

std::optional<std::uint64_t> jump_target(std::uint64_t address, std::string_view bytes) {
  if (bytes.size() == short_jump_size && bytes.front() == '\xeb')
    return address + short_jump_size + static_cast<std::int8_t>(bytes.back());
  const std::size_t size = bytes.starts_with("\x3e\xe9") ? disguised_jump_size : jump_size;
  if (bytes.size() < size || bytes[size - jump_size] != '\xe9') return std::nullopt;
  return address + size + ByteReader(bytes.substr(size - sizeof(std::int32_t))).fixed<std::int32_t>();
}

std::optional<StubBlock> block_around(TargetMemory& target, std::uint64_t address) {
  constexpr std::uint64_t step = TargetMemory::allocation_alignment;
  for (std::uint64_t start = address / step * step; address - start < largest_block; start -= step) {
    const std::optional<std::string> bytes = target.read(start, sizeof(stubs::Settings));
    if (!bytes) break;
    const auto settings = ByteReader(*bytes).fixed<stubs::Settings>();
    if (settings.magic != stub_block_magic) continue;
    const bool is_sound = settings.size <= largest_block && settings.undo_count <= settings.size / sizeof(stubs::Undo);
    if (is_sound && address - start < settings.size)
      return StubBlock{AddressRange::sized(start, settings.size), settings};
    break;
  }
  return std::nullopt;
}

}  // namespace

bool StubBlock::is_target_of(std::uint64_t address, std::string_view bytes) const {
  return range.contains(jump_target(address, bytes).value_or(0));
}

std::optional<StubBlock> find_stub_block(TargetMemory& target, std::uint64_t address, std::string_view bytes) {
  const std::optional<std::uint64_t> stub = jump_target(address, bytes);
  return stub ? block_around(target, *stub) : std::nullopt;
}

bool is_abandoned(const TargetMemory& target, const StubBlock& block) {
  const std::optional<std::uint64_t> birth = target.birth_of(Pid{block.settings.owner_pid});
  if (!birth) return true;
  const bool are_both_known = *birth != 0 && block.settings.owner_birth != 0;
  return are_both_known && static_cast<std::uint32_t>(*birth) != block.settings.owner_birth;
}

bool remove_hooks(TargetMemory& target, const StoppedThreads& threads, const StubBlock& block) {
  const std::size_t size = block.settings.undo_count * sizeof(stubs::Undo);
  const std::string records = target.read(block.range.end - size, size).value_or("");
  std::vector<CodeChange> undos;
  std::vector<AddressRange> places;
  for (ByteReader in(records); !in.at_end();) {
    const auto undo = in.fixed<stubs::Undo>();
    const AddressRange place = AddressRange::sized(undo.address, std::min<std::size_t>(undo.size, two_jumps_size));
    if (place.end < place.start || (!places.empty() && place.start < places.back().end)) return false;
    places.push_back(place);
    undos.push_back({place.start, std::string(undo.original, place.size()), undo.is_island != 0});
  }

  const std::vector<std::string> present = read_each(target, places);
  const auto leads_to_block = [&](std::size_t index) {
    return block.is_target_of(places[index].start, present[index]);
  };
  std::set<std::uint64_t> islands;
  for (std::size_t index = 0; index < undos.size(); ++index) {
    if (undos[index].is_island && leads_to_block(index)) islands.insert(places[index].end - jump_size);
  }
  std::vector<CodeChange> changes;
  for (std::size_t index = 0; index < undos.size(); ++index) {
    if (leads_to_block(index) || islands.contains(jump_target(places[index].start, present[index]).value_or(0)))
      changes.push_back(std::move(undos[index]));
  }
  return !changes.empty() && write_originals(target, std::move(changes), threads);
}

}  // namespace prof
