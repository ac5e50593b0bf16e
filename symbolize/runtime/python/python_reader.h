#pragma once

#include <memory>

#include "core/record/interpreter_reader.h"

namespace prof {

// For CPython 3.11 to 3.14, on either system. It seeks the interpreter in the program itself, and in libraries that
// are named for Python. It only reads the target's memory.
std::shared_ptr<InterpreterReader> make_python_reader();

}  // namespace prof
