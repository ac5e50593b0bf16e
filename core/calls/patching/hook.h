#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

// Four bytes of a stub whose value depends on where the module and the stub are in the process.
struct Fixup {
  enum class Kind : std::uint8_t {
    Relative,  // the distance to the target from the end of the instruction
    Routine,   // likewise, and the target is a stubs::Routine
    LowHalf,   // of the target's 64-bit address, or the whole of a 32-bit one
    HighHalf,
  };

  Kind kind{};
  std::size_t offset = 0;  // this and the next count from the start of the stub
  std::size_t instruction_end = 0;
  std::uint64_t target = 0;
};

// Of `jmp rel32`.
inline constexpr std::size_t jump_size = 5;
// The same behind a prefix that changes nothing. Windows' unwinder takes a plain jump out of a function for the end
// of an epilog, and this one for ordinary code.
inline constexpr std::size_t disguised_jump_size = 6;
// Of `jmp rel8`.
inline constexpr std::size_t short_jump_size = 2;
inline constexpr std::size_t two_jumps_size = 2 * jump_size;

// A jump that is written over some of a module's instructions, and the stub that it leads to. The stub does what
// those did, with probes among them, and runs anywhere within 2 GB. Addresses are the module's own.
struct Hook {
  std::uint64_t address = 0;
  std::string original;  // whole instructions, and any padding after them that the jump needs
  std::size_t written_size = jump_size;
  std::string stub;
  std::vector<Fixup> fixups;
  // The addresses in `original` that the loader adjusts to where the module is. Their offsets count from its start.
  std::vector<Fixup> relocations;
  bool is_32_bit = false;      // it must be set before anything is added to the stub
  bool emulates_call = false;  // the stub pushes a return address itself, which a shadow stack forbids

  // Where there is no room for a whole jump, a short one leads to an island nearby, which is a jump to the stub.
  std::optional<std::uint64_t> island;  // of a short jump, whose own stub is empty
  // Of the hook whose last five written bytes are an island: where in its stub that leads. Either it is on padding, and
  // is only the island, or it moves ten bytes of code to make room for two jumps.
  std::optional<std::size_t> island_entry;

  // Adds an instruction to the stub whose last 32 bits are filled in once the stub's address is known.
  void add_instruction(std::string_view opcode, Fixup::Kind kind, std::uint64_t target) {
    stub += opcode;
    const std::size_t offset = stub.size();
    stub.append(sizeof(std::uint32_t), '\0');
    fixups.push_back({kind, offset, stub.size(), target});
  }
};

}  // namespace prof
