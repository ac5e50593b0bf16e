#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/record/runtime_frame.h"
#include "symbolize/runtime/python/python_layout.h"

namespace prof {

// Follows the frames of a thread that is not running. It may have been stopped at any instruction, so every link is
// checked, and one that makes no sense throws Error. One object serves one stop: nothing is kept from one to the next,
// as code is freed and its memory used again.
class PythonFrames {
 public:
  PythonFrames(RemoteMemory& memory, const PythonRuntime& runtime)
      : memory_(memory), runtime_(runtime), layout_(runtime.layout) {}

  // Of a PyThreadState, innermost first.
  std::vector<InterpreterRun> runs_of(std::uint64_t thread_state);

 private:
  struct Code {
    RuntimeFrame named;  // without a line
    std::string line_table;
    std::uint64_t size = 0;  // of its bytecode
    bool is_hidden = false;
  };

  std::vector<InterpreterRun> runs_by_cframes(std::uint64_t cframe);
  std::vector<InterpreterRun> runs_by_entry_frames(std::uint64_t frame);
  void add_frame(std::uint64_t frame, InterpreterRun& run);
  std::uint64_t previous_of(std::uint64_t frame);
  std::uint64_t bytecode_of(std::uint64_t frame, std::uint64_t code);
  const Code& code_at(std::uint64_t address);
  std::string text_at(std::uint64_t address);

  RemoteMemory& memory_;
  const PythonRuntime& runtime_;
  const PythonLayout& layout_;
  std::unordered_map<std::uint64_t, Code> codes_;
  std::size_t steps_ = 0;
};

}  // namespace prof
