#include "core/calls/patching/stub_linker.h"

#include <cstring>

#include "core/base/byte_writer.h"
#include "core/calls/patching/stub_routines.h"

namespace prof {
namespace {

constexpr std::size_t stub_alignment = 16;
constexpr char filler = '\xcc';  // int3

std::uint64_t value_of(const Fixup& fixup, std::uint64_t load_bias, std::uint64_t block, std::uint64_t stub) {
  const std::uint64_t target = load_bias + fixup.target;
  switch (fixup.kind) {
    case Fixup::Kind::Relative:
      return target - (stub + fixup.instruction_end);
    case Fixup::Kind::Routine:
      return block + stubs::SettingsRoom + fixup.target * stubs::RoutineEntryRoom - (stub + fixup.instruction_end);
    case Fixup::Kind::HighHalf:
      return target >> 32;
    case Fixup::Kind::LowHalf:
      break;
  }
  return target;
}

void write_field(std::string& bytes, std::size_t offset, std::uint64_t value) {
  const auto field = static_cast<std::uint32_t>(value);
  std::memcpy(&bytes[offset], &field, sizeof field);
}

}  // namespace

std::string loaded_original(const Hook& hook, std::uint64_t load_bias) {
  std::string bytes = hook.original;
  for (const Fixup& relocation : hook.relocations) write_field(bytes, relocation.offset, load_bias + relocation.target);
  return bytes;
}

LinkedStubs link_stubs(std::span<const Hook> hooks, stubs::Settings settings, std::uint64_t address) {
  const std::span routines = !hooks.empty() && hooks.front().is_32_bit ? stub_routines_32 : stub_routines;
  LinkedStubs linked{{routines.begin(), routines.end()}};
  std::string& bytes = linked.bytes;
  ByteWriter undos;
  for (const Hook& hook : hooks) {
    bytes.append(-bytes.size() % stub_alignment, filler);
    const std::size_t start = bytes.size();
    linked.addresses.push_back(address + start);
    bytes += hook.stub;
    for (const Fixup& fixup : hook.fixups)
      write_field(bytes, start + fixup.offset, value_of(fixup, settings.load_bias, address, address + start));
    stubs::Undo undo{settings.load_bias + hook.address};
    undo.size =
        static_cast<std::uint8_t>(loaded_original(hook, settings.load_bias).copy(undo.original, hook.written_size));
    undo.is_island = hook.island_entry.has_value();
    undos.fixed(undo);
  }
  bytes += undos.data();

  settings.magic = stub_block_magic;
  settings.size = static_cast<std::uint32_t>(bytes.size());
  settings.undo_count = static_cast<std::uint32_t>(hooks.size());
  std::memcpy(bytes.data(), &settings, sizeof settings);
  return linked;
}

std::string jump_bytes(const Hook& hook, std::uint64_t from, std::uint64_t to) {
  if (hook.island) return {'\xeb', static_cast<char>(*hook.island - (hook.address + short_jump_size))};  // jmp rel8
  ByteWriter code;
  const auto add_jump = [&](std::uint64_t target) {
    code.bytes("\xe9");  // jmp rel32
    code.fixed(static_cast<std::uint32_t>(target - (from + code.data().size() + sizeof(std::uint32_t))));
  };
  if (hook.written_size == disguised_jump_size) code.bytes("\x3e");  // ds
  add_jump(to);
  if (hook.written_size == two_jumps_size) add_jump(to + hook.island_entry.value_or(0));
  return code.data();
}

}  // namespace prof
