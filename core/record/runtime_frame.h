#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/profile/module.h"
#include "core/profile/symbols.h"

// Frames that only a language runtime can name, and only while its process lives.
namespace prof {

// A line of a Python function or of a .NET method.
struct RuntimeFrame {
  std::string function;
  SourceFile file;                  // its path is empty when that is not known
  std::uint32_t function_line = 0;  // either line is 0 when it is not known
  std::uint32_t line = 0;

  bool operator==(const RuntimeFrame&) const = default;
};

// What such frames are shown as part of: an assembly, or all Python code.
struct RuntimeModule {
  std::string path;
  ModuleSymbols verdict;  // it has no names yet

  Module module() const { return {RuntimeOrigin{}, path}; }
};

// What stands in the place of a native frame.
struct NamedFrame {
  const RuntimeModule* module = nullptr;
  RuntimeFrame frame;
};

// The frames that one call of an interpreter's evaluator is running.
struct InterpreterRun {
  std::uint64_t anchor = 0;          // the address of a local variable of that call
  std::vector<RuntimeFrame> frames;  // innermost first

  bool operator==(const InterpreterRun&) const = default;
};

// A thread's Python frames. It has none if the thread is in no Python code, or if there is a problem.
struct InterpreterStack {
  std::vector<InterpreterRun> runs;  // innermost first
  bool is_half_built = false;        // the interpreter was in the middle of changing them
  std::string problem;               // for a note: why this process's frames cannot be read at all
};

}  // namespace prof
