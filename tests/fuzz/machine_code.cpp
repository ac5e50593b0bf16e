// A function's machine code, as the tracer follows it and the relocator moves it.

#include <cstdlib>

#include "core/calls/patching/stub_linker.h"
#include "symbolize/code/module_code.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/symbolize/code/made_up_library.h"

namespace prof::test {
namespace {

void require(bool is_so) {
  if (!is_so) std::abort();
}

void check_hooks(const Library& library, const ProbePlan& plan) {
  const ModuleCode module(library, library.symbols);
  const Disassembler disassembler;
  std::uint64_t free_from = 0;
  for (const Hook& hook : plan.hooks) {
    require(hook.address >= free_from && hook.written_size <= hook.original.size());
    free_from = hook.address + hook.original.size();
    require(library.bytes_at(hook.address).starts_with(hook.original));

    // The stub is whole instructions, and its last goes elsewhere.
    const std::vector<Instruction> stub = disassembler.decode_all(hook.stub, 0);
    if (!hook.island) {
      require(!stub.empty() && stub.back().end() == hook.stub.size());
      require(stub.back().flow == Instruction::Flow::Jump || stub.back().flow == Instruction::Flow::Return);
    }

    const AddressRange overwritten{hook.address + (hook.island_entry == 0 ? 0 : 1), hook.address + hook.written_size};
    for (const Symbol* function : module.symbols()) {
      for (const Instruction& instruction : module.code_of(*function).instructions) {
        require(!instruction.target || !overwritten.contains(*instruction.target));
        require(instruction.flow != Instruction::Flow::Call || !overwritten.contains(instruction.end()));
      }
    }
  }
  link_stubs(plan.hooks, {}, 0x10000);
}

}  // namespace

void try_input(std::string_view bytes) {
  constexpr std::size_t longest = 300;
  if (bytes.size() < 2 || bytes.size() > longest) return;
  const unsigned options = static_cast<unsigned char>(bytes.front());
  Library library{{"f", to_hex(bytes.substr(1))}, {"g", "31 c0 c3"}};
  library.base = (options & 1) == 0 ? 0 : 0x180000000;
  library.data = bytes.substr(1);
  const bool times_calls = (options & 2) == 0;
  library.plan({ProbeTechnique::Uprobe, times_calls});
  check_hooks(library, library.plan({ProbeTechnique::Patch, times_calls}));
}

}  // namespace prof::test
