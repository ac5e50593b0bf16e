#pragma once

#include <map>
#include <optional>
#include <utility>

#include "core/record/unwinder.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/unwind/cfi/cfi_module.h"

namespace prof {

// Unwinds the stacks of x86-64 Linux with one small cached rule for each address. libunwind takes the rare frame that
// no rule expresses. Code with no tables is taken to keep a frame pointer; if it does not, the checks on the result
// nearly always cut the stack there, and otherwise a caller is skipped.
class CfiUnwinder final : public Unwinder {
 public:
  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, std::vector<UnwoundFrame>& frames) override;
  Module describe(ModuleSource& source) override { return modules_.load(source).description(); }

 private:
  enum class Evidence { None, IsCode, FollowsCall };

  std::optional<FrameRegisters> step_without_table(const AddressSpace& space, const ThreadSnapshot& thread,
                                                   const FrameRegisters& frame);
  std::optional<std::uint64_t> recover_rbp(const AddressSpace& space, const ThreadSnapshot& thread,
                                           const UnwoundFrame& frame);
  Evidence judge_return_address(const AddressSpace& space, std::uint64_t address);

  CfiModules modules_;
  std::optional<Disassembler> disassembler_;
  std::map<std::pair<const ModuleSource*, std::uint64_t>, std::optional<std::uint64_t>> frame_sizes_;
};

}  // namespace prof
