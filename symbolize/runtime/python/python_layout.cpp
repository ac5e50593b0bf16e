#include "symbolize/runtime/python/python_layout.h"

#include <fmt/core.h>

#include <utility>

#include "symbolize/runtime/loaded_exports.h"

namespace prof {
namespace {

// These two are offsetof() in the headers of 3.11 and 3.12, and hold for Linux and Windows, and for debug builds.
constexpr PythonLayout layout_of_3_11{
    .minor_version = 11,
    .first_interpreter = 40,
    .interpreter = {.next = 0, .first_thread = 16},
    .thread = {.next = 8, .interpreter = 16, .native_id = 160, .current = 56},
    .cframe = {.current_frame = 8, .previous = 16},
    .frame = {.code = 32, .previous = 48, .instruction = 56, .owner = 69, .is_entry = 68},
    .code = {.file = 112, .qualified_name = 128, .line_table = 136, .first_line = 72, .bytecode = 184},
    .object = {.type = 8, .size = 16, .bytes = 32},
    .string = {.length = 16, .state = 32, .ascii_text = 48, .other_text = 72}};

constexpr PythonLayout layout_of_3_12{
    .minor_version = 12,
    .first_interpreter = 40,
    .interpreter = {.next = 0, .first_thread = 72},
    .thread = {.next = 8, .interpreter = 16, .native_id = 144, .current = 56},
    .cframe = {.current_frame = 0, .previous = 8},
    .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 70},
    .code = {.file = 112, .qualified_name = 128, .line_table = 136, .first_line = 68, .bytecode = 192},
    .object = {.type = 8, .size = 16, .bytes = 32},
    .string = {.length = 16, .state = 32, .ascii_text = 40, .other_text = 56}};

// From 3.13, _PyRuntime starts with _Py_DebugOffsets: a row of words, in one group for each structure. A group starts
// with the structure's size. The order is fixed only within a minor version.
class DebugOffsets {
 public:
  DebugOffsets(RemoteMemory& memory, std::uint64_t address) : memory_(memory), next_(address) {}

  // Moves on to the next group, which has so many words.
  void group(std::uint64_t words) { group_ = std::exchange(next_, next_ + words * sizeof(std::uint64_t)); }
  std::uint64_t operator[](std::uint64_t index) const { return memory_.word(group_ + index * sizeof(std::uint64_t)); }

 private:
  RemoteMemory& memory_;
  std::uint64_t group_ = 0;
  std::uint64_t next_;
};

PythonLayout read_debug_offsets(RemoteMemory& memory, std::uint64_t address, int minor_version) {
  const bool is_3_14 = minor_version == 14;
  PythonLayout layout{minor_version};
  DebugOffsets at(memory, address);
  at.group(3);  // the cookie, the version, and whether it is free-threaded
  layout.is_free_threaded = at[2] != 0;
  at.group(3);
  layout.first_interpreter = at[2];
  at.group(is_3_14 ? 16 : 13);
  layout.interpreter = {.next = at[2], .first_thread = at[3]};
  at.group(9);
  layout.thread = {.next = at[2], .interpreter = at[3], .native_id = at[6], .current = at[4]};
  at.group(is_3_14 ? 8 : 6);
  layout.frame = {.code = at[2], .previous = at[1], .instruction = at[3], .owner = at[5]};
  if (is_3_14) layout.frame.bytecode_index = at[7];
  at.group(is_3_14 ? 11 : 10);
  layout.code = {.file = at[1], .qualified_name = at[3], .line_table = at[4], .first_line = at[5], .bytecode = at[9]};
  if (is_3_14) layout.code.bytecode_copies = at[10];
  at.group(2);
  layout.object.type = at[1];
  at.group(is_3_14 ? 22 : 18);  // types, tuples, lists, sets from 3.14, dictionaries, floats and integers
  at.group(3);
  layout.object.size = at[1];
  layout.object.bytes = at[2];
  at.group(4);
  constexpr std::uint64_t utf8_fields = 16;  // which only a string that is not ASCII has
  layout.string = {.length = at[2], .state = at[1], .ascii_text = at[3], .other_text = at[3] + utf8_fields};
  return layout;
}

}  // namespace

FoundPython find_python(RemoteMemory& memory, std::uint64_t headers) {
  const auto find = [&](std::string_view name) { return find_loaded_export(memory, headers, name); };
  const std::optional<std::uint64_t> code_type = find("PyCode_Type");
  if (!code_type || !find("Py_GetVersion")) return NotPython{};
  const std::optional<std::uint64_t> state = find("_PyRuntime");
  const std::optional<std::uint64_t> version_address = find("Py_Version");
  if (!state || !version_address) return UnsupportedPython{"older than 3.11"};

  // PY_VERSION_HEX: a byte each for the major, minor and micro version, then the release level and serial.
  const auto version = memory.fixed<std::uint32_t>(*version_address);
  const std::uint32_t major = version >> 24;
  const int minor = static_cast<int>(version >> 16 & 0xff);
  constexpr std::uint32_t release_candidate = 0xc;  // from then on, the layout is fixed
  const bool is_settled = (version >> 4 & 0xf) >= release_candidate;
  if (major == 3 && is_settled) {
    if (minor == 11 || minor == 12) {
      PythonLayout layout = minor == 11 ? layout_of_3_11 : layout_of_3_12;
      // It follows another unsigned long, which has four bytes on Windows.
      if (memory.bytes(headers, 2) == "MZ") layout.thread.native_id -= 4;
      return PythonRuntime{*state, *code_type, layout};
    }
    if ((minor == 13 || minor == 14) && memory.bytes(*state, 8) == "xdebugpy")
      return PythonRuntime{*state, *code_type, read_debug_offsets(memory, *state, minor)};
  }
  return UnsupportedPython{fmt::format("{}{}.{}", is_settled ? "" : "a preview of ", major, minor)};
}

}  // namespace prof
