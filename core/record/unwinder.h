#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/profile/cut_reason.h"
#include "core/profile/module.h"
#include "core/record/address_space.h"
#include "core/record/thread_snapshot.h"

namespace prof {

// A Frame whose module has no ID yet.
struct UnwoundFrame {
  ModuleSource* source = nullptr;  // null for code in no file; the address is then the process's own
  std::uint64_t address = 0;
  std::optional<std::uint64_t> function_start;
  bool is_return_address = false;
  std::uint64_t stack_pointer = 0;
  const NamedFrame* named = nullptr;  // if a runtime has named it; that lasts as long as the unwinder
  bool has_inferred_caller = false;

  std::uint64_t lookup_address() const { return address - (is_return_address ? 1 : 0); }
  bool operator==(const UnwoundFrame&) const = default;
};

enum class StackEnd { Root, Truncated };

// Where and why a stack was truncated. The registers are those of its last frame.
struct Cut {
  CutReason reason{};
  std::uint64_t lookup_address = 0;  // the process's own
  std::uint64_t stack_pointer = 0;
  std::optional<std::uint64_t> frame_pointer;

  // Whether more of the thread's memory is all that it would take to go on.
  bool lacks_only_memory() const {
    return reason == CutReason::TooDeep || reason == CutReason::UntouchedPage || reason == CutReason::SignalStack;
  }
};

struct UnwoundStack {
  std::vector<UnwoundFrame> frames;  // innermost first
  std::optional<Cut> cut;
};

// How a thread's last stack was unwound, which is kept for its next. Only an Unwinder reads it.
struct LastWalk {
  struct Step {
    UnwoundFrame frame;
    std::uint64_t instruction_pointer = 0;
    std::optional<std::uint64_t> frame_pointer;
    // Where the next frame's frame pointer was read from, or 0 if it was not read. Nothing unless that frame follows
    // from this one's registers, that word and the return address alone.
    std::optional<std::uint64_t> frame_pointer_slot;
    bool is_return_address = false;
  };

  std::uint64_t space_version = 0;
  std::vector<Step> steps;       // innermost first
  std::vector<Step> next_steps;  // only so that a walk allocates nothing
};

// What a runtime's own files say of the code that it made.
struct GeneratedNames {
  ModuleSymbols symbols;
  std::vector<std::string> caveats;
};

// Only once sampling has ended can what a runtime has written be taken for all that it will.
enum class JitNaming : std::uint8_t { SoFar, Final };

// No stack has more frames than this; a deeper one is truncated.
inline constexpr std::size_t max_stack_depth = 1 << 16;

// Turns snapshots into stacks. It reads a module's tables when a frame first needs them.
// It keys its caches by the address of each ModuleSource, which must live until it has been forgotten.
// A module that cannot be read is no error: its frames just have less to go on.
class Unwinder {
 public:
  virtual ~Unwinder() = default;

  // Of the sample that is unwound next, as the code at an address can change.
  virtual void set_sample_time(TimePoint /*time*/) {}
  // Appends the frames, innermost first: always at least the one at the instruction pointer.
  virtual StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                          std::vector<UnwoundFrame>& frames) = 0;
  // The same, but quicker where the outer frames are as in the thread's last stack.
  virtual StackEnd unwind_next(const AddressSpace& space, const ThreadSnapshot& thread, LastWalk& /*last*/,
                               std::vector<UnwoundFrame>& frames) {
    return unwind(space, thread, frames);
  }
  // Likewise, if earlier stacks have shown how to leave each of its frames; otherwise false. It changes nothing in this
  // object, so several threads may call it at once while no other method runs.
  virtual bool unwind_known(const AddressSpace& /*space*/, const ThreadSnapshot& /*thread*/, LastWalk& /*last*/,
                            UnwoundStack& /*stack*/) const {
    return false;
  }
  // Of the latest stack that was truncated.
  virtual Cut last_cut() const { return {}; }

  // The module that a frame's address is in terms of.
  virtual Module describe(ModuleSource& source) = 0;

  // For JitFiles: names these ascending addresses, with times that count from `start`.
  virtual std::optional<GeneratedNames> name_generated(ModuleSource& /*source*/,
                                                       std::span<const std::uint64_t> /*addresses*/,
                                                       TimePoint /*start*/, JitNaming /*naming*/) {
    return std::nullopt;
  }
  // Drops a module's tables, if they can be read again. Returns whether nothing of it is left.
  virtual bool forget(ModuleSource& /*source*/) { return false; }
  // Stops asking a process that has ended.
  virtual void close(GeneratedCode& /*code*/) {}
  // What it has found the stacks so far to lack, and why. Each is given once.
  virtual std::vector<std::string> take_caveats() { return {}; }
};

}  // namespace prof
