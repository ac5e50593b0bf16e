#pragma once

#include <cstdint>
#include <vector>

#include "symbolize/unwind/frame_registers.h"
#include "symbolize/unwind/pdata/function_table.h"

namespace prof {

// How to get from one address of a PE module to its caller: what is left to do once the tables and the code have been
// read. Unlike a CFI rule it restores every saved register, because any of them can be a caller's frame register.
class PdataRule {
 public:
  // For a frame that holds only these registers, last pushed first, and the return address.
  static PdataRule popping(const std::vector<Register>& pops);
  // Undoes as much of the prologs as has run at `offset` bytes into the first link's entry.
  static PdataRule undoing_prologs(const UnwindChain& chain, std::uint64_t offset);

  // Whether the caller was interrupted, and made no call.
  bool is_machine_frame() const { return is_machine_frame_; }

  // Turns a frame's registers, of which rsp must be known, into its caller's. False if the copy of the stack lacks
  // something, or the frame register is not known; the registers then mean nothing.
  bool apply(KnownRegisters& registers, const StackReader& stack) const;

 private:
  // A frame's base is where rsp stood at the end of its prolog. After alloca, only the frame register tells it.
  struct Action {
    enum class Kind : std::uint8_t {
      Pop,         // pops into `name`
      Free,        // raises rsp by `bytes`
      FindBase,    // the base is `bytes` below `name`
      FreeToBase,  // moves rsp to the base
      Restore,     // loads `name` from `bytes` above the base
    };

    Kind kind{};
    Register name{};
    std::uint32_t bytes = 0;
  };

  PdataRule() = default;
  void add_base(const UnwindInfo& info, std::uint64_t offset);
  void add_undoing(const PrologStep& step);

  std::vector<Action> actions_;
  bool is_machine_frame_ = false;
};

}  // namespace prof
