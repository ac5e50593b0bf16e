#pragma once

#include <cstdint>

#include "core/calls/patching/hook.h"
#include "symbolize/code/instruction.h"

// Rewrites instructions so that they do the same from a hook's stub. Whether anything branches among them is for the
// caller to check.
namespace prof {

bool can_relocate(const Instruction& instruction);

// Adds one that can be relocated to the hook's original bytes, and to its stub. A call must be the hook's last.
void relocate(Hook& hook, const Instruction& instruction);

// Likewise for a tail jump, with a probe that runs if it is taken. `function` is the entry of the function that it is
// in, and `target` that of the one that a direct jump leads to; 0 if that is not the module's.
void relocate_tail_jump(Hook& hook, const Instruction& jump, std::uint32_t function, std::uint32_t target);

// Likewise for a jump or branch to a return, which the stub then runs itself after a probe.
void relocate_jump_to_return(Hook& hook, const Instruction& jump, const Instruction& ret, std::uint32_t function);

// For an instruction that has just been added, in which the loader adjusts the address at that offset: makes the hook
// expect that, and every copy in its stub from `stub_start` on have it.
void add_relocation(Hook& hook, const Instruction& instruction, std::size_t offset, std::uint64_t image_base,
                    std::size_t stub_start);

// Ends the stub with a jump to what follows the original bytes.
void add_jump_back(Hook& hook);

}  // namespace prof
