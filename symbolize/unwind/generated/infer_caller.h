#pragma once

#include "symbolize/unwind/walk.h"

namespace prof {

// Steps out of generated code that has no unwind data: by its frame pointer, or else by the nearest word on the stack
// that will do. A word will do if it is aligned as a return address, follows a call that could have entered such code,
// and leads on by tables to the thread's first frame or to more generated code. What an earlier call left on the stack
// can pass all that too, so the result is only an inference. False if nothing will do.
bool infer_caller(Walk& walk);

}  // namespace prof
