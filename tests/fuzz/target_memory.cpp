// What a target can write where prof reads: the stubs' tables, and a block that looks like an earlier prof's.

#include "core/calls/patching/abandoned_hooks.h"
#include "core/calls/patching/call_tables.h"
#include "core/calls/patching/stub_linker.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/fake_target_memory.h"

namespace prof::test {
namespace {

void read_tables(std::string_view bytes) {
  static TickClock clock;
  const CallTables::Shape shape{.functions = 3, .times_calls = true};
  static std::vector<std::uint64_t> words(shape.size() / sizeof(std::uint64_t) + 1);
  char* memory = reinterpret_cast<char*>(words.data());
  CallTables tables(shape, memory);
  stubs::Settings offsets{};
  tables.describe(offsets, 0);

  constexpr std::size_t piece = 256;
  const std::uint64_t slow_calls = offsets.timing + offsetof(stubs::Timing, slow_calls_written);
  for (const std::uint64_t offset : {offsets.totals, offsets.cells, offsets.used_cells, slow_calls}) {
    std::fill_n(memory + offset, piece, 0);
    bytes.remove_prefix(bytes.copy(memory + offset, piece));
  }
  tables.take(clock, {0x1000, 0x2000}, 0x10000);
}

void read_block(std::string_view bytes) {
  constexpr std::uint64_t block = 0x10000;
  constexpr std::uint64_t code = 0x20000;
  const std::string jump = jump_bytes({}, code, block + 8);
  FakeProcess process;
  process.regions[block] =
      std::string(reinterpret_cast<const char*>(&stub_block_magic), sizeof stub_block_magic).append(bytes);
  process.regions[code] = std::string(jump).append(bytes);
  FakeTargetMemory target(process);
  if (const std::optional<StubBlock> found = find_stub_block(target, code, jump)) remove_hooks(target, {}, *found);
}

}  // namespace

void try_input(std::string_view bytes) {
  read_tables(bytes);
  read_block(bytes);
}

}  // namespace prof::test
