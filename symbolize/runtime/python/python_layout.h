#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/record/remote_memory.h"

namespace prof {

// Where one build of CPython keeps what leads to a thread's frames. All are offsets in the structure named.
struct PythonLayout {
  int minor_version = 0;
  bool is_free_threaded = false;

  std::uint64_t first_interpreter = 0;  // in _PyRuntimeState
  struct {
    std::uint64_t next = 0;
    std::uint64_t first_thread = 0;
  } interpreter;
  struct {
    std::uint64_t next = 0;
    std::uint64_t interpreter = 0;
    std::uint64_t native_id = 0;
    std::uint64_t current = 0;  // the innermost frame; before 3.13, the innermost _PyCFrame
  } thread;
  struct {
    std::uint64_t current_frame = 0;
    std::uint64_t previous = 0;
  } cframe;
  struct {
    std::uint64_t code = 0;
    std::uint64_t previous = 0;
    std::uint64_t instruction = 0;
    std::uint64_t owner = 0;
    std::uint64_t is_entry = 0;        // only in 3.11
    std::uint64_t bytecode_index = 0;  // only where each thread has its own copy of the bytecode
  } frame;
  struct {
    std::uint64_t file = 0;
    std::uint64_t qualified_name = 0;
    std::uint64_t line_table = 0;
    std::uint64_t first_line = 0;
    std::uint64_t bytecode = 0;
    std::uint64_t bytecode_copies = 0;  // likewise
  } code;
  struct {
    std::uint64_t type = 0;
    std::uint64_t size = 0;  // of bytes and of code
    std::uint64_t bytes = 0;
  } object;
  struct {
    std::uint64_t length = 0;
    std::uint64_t state = 0;
    std::uint64_t ascii_text = 0;
    std::uint64_t other_text = 0;
  } string;
};

// One process's interpreter.
struct PythonRuntime {
  std::uint64_t state = 0;      // the address of _PyRuntime
  std::uint64_t code_type = 0;  // and of PyCode_Type
  PythonLayout layout;
};

struct NotPython {};
struct UnsupportedPython {
  std::string version;  // in words
};

using FoundPython = std::variant<NotPython, UnsupportedPython, PythonRuntime>;

// Looks at the loaded binary whose headers are there. Throws Error if it cannot be read.
FoundPython find_python(RemoteMemory& memory, std::uint64_t headers);

}  // namespace prof
