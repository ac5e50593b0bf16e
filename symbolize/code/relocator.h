#pragma once

#include <cstdint>

#include "core/calls/patching/hook.h"
#include "symbolize/code/instruction.h"

// A hook's jump overwrites some instructions. These functions copy them to the hook's stub, rewritten so that they have
// the same effect there. The caller must check that no branch leads into the middle of them.
namespace prof {

bool can_relocate(const Instruction& instruction);

// Appends the instruction to the hook's original bytes, and its rewritten form to the stub. Nothing may follow a call.
void relocate(Hook& hook, const Instruction& instruction);

// Likewise for a tail jump, with a probe that runs if it is taken. `function` is the entry of the function that it is
// in, and `target` that of the one that a direct jump leads to; 0 if that is not the module's.
void relocate_tail_jump(Hook& hook, const Instruction& jump, std::uint32_t function, std::uint32_t target);

// Likewise for a jump or branch to a return, which the stub then runs itself after a probe.
void relocate_jump_to_return(Hook& hook, const Instruction& jump, const Instruction& ret, std::uint32_t function);

// Call this after adding an instruction that holds, at `offset`, an absolute address which the loader rebases. The hook
// then expects the rebased address in the original bytes, and uses it in each copy in the stub from `stub_start` on.
void add_relocation(Hook& hook, const Instruction& instruction, std::size_t offset, std::uint64_t image_base,
                    std::size_t stub_start);

// Ends the stub with a jump to what follows the original bytes.
void add_jump_back(Hook& hook);

}  // namespace prof
