#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/record/event.h"
#include "core/record/joining/stack_joiner.h"
#include "core/record/runtime_names.h"

namespace prof {

// Puts Python frames among native ones. Each run goes just inside the native frame that holds its anchor, so nothing
// depends on the names of the interpreter's functions.
class MixedStacks {
 public:
  MixedStacks(Interner& interner, RuntimeNames& names);

  // The native frames are outermost first. Where they are cut short, the Python frames beyond them are still known,
  // and `gap` stands for the native ones between. Nothing if the thread has no Python frames that fit.
  std::optional<StackId> add(std::span<const StackJoiner::Link> native, bool is_whole, const InterpreterStack& python,
                             const Frame& gap);

  // Of the stacks so far that were caught half-built, if there are any.
  std::optional<Noted> half_built_note() const;

 private:
  Interner& interner_;
  RuntimeNames& names_;
  RuntimeModule python_;
  std::uint64_t mixed_ = 0;
  std::uint64_t half_built_ = 0;
};

}  // namespace prof
