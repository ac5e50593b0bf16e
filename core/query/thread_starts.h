#pragma once

#include <optional>

#include "core/query/functions.h"

namespace prof {

// On Linux, a thread that was never named has the name of its process.
bool is_unnamed(const Profile& profile, const Thread& thread);

// The function that each thread was started to run: the outermost, past the runtime's own start-up code, that most of
// its whole stacks have. Nothing for a thread that has no such stack.
Table<ThreadId, std::optional<FunctionId>> thread_starts(const Functions& functions);

}  // namespace prof
