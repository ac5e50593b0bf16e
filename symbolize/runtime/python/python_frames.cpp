#include "symbolize/runtime/python/python_frames.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/text/unicode.h"
#include "symbolize/runtime/python/line_table.h"

namespace prof {
namespace {

constexpr std::size_t most_frames = 50'000;
constexpr std::uint64_t longest_text = 4096;
constexpr std::uint64_t code_unit = 2;
constexpr std::uint8_t first_c_stack_owner = 3;  // from 3.12, this and the later ones mark an entry frame
constexpr std::uint8_t last_owner = 4;

void check(bool is_sound) {
  if (!is_sound) throw Error("a Python frame is half-built");
}

}  // namespace

std::vector<InterpreterRun> PythonFrames::runs_of(std::uint64_t thread_state) {
  const std::uint64_t current = memory_.word(thread_state + layout_.thread.current);
  if (layout_.minor_version == 11) return runs_by_cframes(current);
  return runs_by_entry_frames(layout_.minor_version == 12 ? memory_.word(current + layout_.cframe.current_frame)
                                                          : current);
}

// In 3.11 each call of the evaluator has a _PyCFrame on its stack, which points to the innermost frame that it runs.
std::vector<InterpreterRun> PythonFrames::runs_by_cframes(std::uint64_t cframe) {
  std::vector<InterpreterRun> runs;
  std::uint64_t frame = memory_.word(cframe + layout_.cframe.current_frame);
  while (frame != 0) {
    InterpreterRun& run = runs.emplace_back(InterpreterRun{cframe});
    for (bool is_entry = false; !is_entry; frame = previous_of(frame)) {
      add_frame(frame, run);
      is_entry = memory_.fixed<std::uint8_t>(frame + layout_.frame.is_entry) != 0;
    }
    cframe = memory_.word(cframe + layout_.cframe.previous);
    // A greenlet's frames end while its C stack goes on.
    check(frame == 0 || frame == memory_.word(cframe + layout_.cframe.current_frame));
  }
  return runs;
}

// From 3.12 each call of the evaluator links a frame of its own, on its stack, outside the frames that it runs.
std::vector<InterpreterRun> PythonFrames::runs_by_entry_frames(std::uint64_t frame) {
  std::vector<InterpreterRun> runs;
  InterpreterRun run;
  for (; frame != 0; frame = previous_of(frame)) {
    const auto owner = memory_.fixed<std::uint8_t>(frame + layout_.frame.owner);
    check(owner <= last_owner);
    if (owner < first_c_stack_owner) {
      add_frame(frame, run);
    } else if (!run.frames.empty()) {
      run.anchor = frame;
      runs.push_back(std::exchange(run, {}));
    }
  }
  check(run.frames.empty());
  return runs;
}

std::uint64_t PythonFrames::previous_of(std::uint64_t frame) {
  check(++steps_ <= most_frames);
  return memory_.word(frame + layout_.frame.previous);
}

void PythonFrames::add_frame(std::uint64_t frame, InterpreterRun& run) {
  constexpr std::uint64_t reference_tags = 3;  // from 3.14
  const std::uint64_t address = memory_.word(frame + layout_.frame.code) & ~reference_tags;
  const Code& code = code_at(address);
  if (code.is_hidden) return;
  RuntimeFrame& named = run.frames.emplace_back(code.named);

  // Before 3.13 this is the last instruction begun, so a frame that has not started is one before its code.
  const std::uint64_t offset = memory_.word(frame + layout_.frame.instruction) - bytecode_of(frame, address);
  if (offset + code_unit == 0) {
    named.line = named.function_line;
    return;
  }
  check(offset < code.size);
  named.line = python_line_at(code.line_table, named.function_line, offset / code_unit);
}

std::uint64_t PythonFrames::bytecode_of(std::uint64_t frame, std::uint64_t code) {
  if (layout_.code.bytecode_copies == 0) return code + layout_.code.bytecode;
  // A count, and then a pointer to each copy.
  const std::uint64_t copies = memory_.word(code + layout_.code.bytecode_copies);
  const std::uint64_t index = memory_.fixed<std::uint32_t>(frame + layout_.frame.bytecode_index);
  check(index < memory_.word(copies));
  return memory_.word(copies + (1 + index) * sizeof(std::uint64_t));
}

const PythonFrames::Code& PythonFrames::code_at(std::uint64_t address) {
  if (const auto known = codes_.find(address); known != codes_.end()) return known->second;
  check(memory_.word(address + layout_.object.type) == runtime_.code_type);
  const std::uint64_t name = memory_.word(address + layout_.code.qualified_name);
  const std::uint64_t file = memory_.word(address + layout_.code.file);
  const std::uint64_t table = memory_.word(address + layout_.code.line_table);
  Code code{.named = {text_at(name), {text_at(file)}, memory_.fixed<std::uint32_t>(address + layout_.code.first_line)},
            .line_table = memory_.bytes(table + layout_.object.bytes, memory_.word(table + layout_.object.size)),
            .size = memory_.word(address + layout_.object.size) * code_unit};
  // From 3.13 the interpreter runs a constructor inside a frame of its own, which tracebacks leave out too.
  code.is_hidden = name == file && code.named.function == "__init__";
  return codes_[address] = std::move(code);
}

std::string PythonFrames::text_at(std::uint64_t address) {
  // These bits follow those that say whether it is interned: three for the size of a character, then "the characters
  // follow the object", then "all are ASCII".
  const int interned_bits = layout_.is_free_threaded && layout_.minor_version >= 14 ? 8 : 2;
  const std::uint32_t state = memory_.fixed<std::uint32_t>(address + layout_.string.state) >> interned_bits;
  const std::uint32_t width = state & 7;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  const std::uint64_t length = std::min(memory_.word(address + layout_.string.length), longest_text);
  check(width == 1 || width == 2 || width == 4);
  if (is_compact && is_ascii) return memory_.bytes(address + layout_.string.ascii_text, length);

  const std::uint64_t after_object = address + layout_.string.other_text;
  const std::string characters = memory_.bytes(is_compact ? after_object : memory_.word(after_object), length * width);
  std::string text;
  for (std::size_t at = 0; at < characters.size(); at += width) {
    char32_t character = 0;
    std::memcpy(&character, characters.data() + at, width);
    // Python keeps each byte of a path that is not UTF-8 as a lone surrogate.
    constexpr char32_t first_escaped_byte = 0xdc80;
    const bool is_escaped_byte = character - first_escaped_byte < 0x80;
    text += is_escaped_byte ? std::string(1, static_cast<char>(character)) : unicode::encode(character);
  }
  return text;
}

}  // namespace prof
