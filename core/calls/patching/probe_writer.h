#pragma once

#include <cstdint>
#include <functional>

#include "core/calls/patching/hook.h"
#include "core/calls/patching/stub_layout.h"

namespace prof {

// Adds a call to a routine to a hook's stub. It changes no register or flag, and nothing in the red zone.
void add_probe(Hook& hook, stubs::Routine routine, std::uint32_t first = 0, std::uint32_t second = 0);

// The same, where `push_arguments` adds the two pushes. The stack pointer is then lower by the red zone.
void add_probe(Hook& hook, stubs::Routine routine, const std::function<void()>& push_arguments);

void add_push(Hook& hook, std::uint32_t value);

}  // namespace prof
