#pragma once

#include "core/query/functions.h"

namespace prof {

// A family is one function as the compiler saw it: its own code, its clones, its outlined parts and its inlined copies.
// This gives each function the head of its family, which is its own code if there is any. One that could belong to
// several heads a family of its own.
Table<FunctionId, FunctionId> family_heads(const Functions& functions);

}  // namespace prof
