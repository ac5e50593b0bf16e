// A process's memory, as the readers of exports, loader lists, Python's frames and generated functions see it. The
// first byte chooses the reader, and the rest is at address 0.

#include <algorithm>

#include "core/record/pe_exports.h"
#include "core/record/wow64.h"
#include "symbolize/runtime/python/line_table.h"
#include "symbolize/runtime/python/python_frames.h"
#include "symbolize/unwind/generated/generated_function.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  ByteReader in(bytes);
  const unsigned choice = in.fixed<std::uint8_t>();
  const std::string_view contents = in.bytes(in.remaining());
  RemoteMemory memory([&](std::uint64_t address, std::span<char> page) {
    if (address >= contents.size()) return false;
    std::fill(page.begin() + static_cast<std::ptrdiff_t>(contents.copy(page.data(), page.size(), address)), page.end(),
              0);
    return true;
  });

  // Its structures are small, so that chance can make one.
  const PythonRuntime python{
      .layout = {.minor_version = static_cast<int>(11 + choice / 8 % 4),
                 .cframe = {.previous = 8},
                 .frame = {.previous = 8, .instruction = 16, .owner = 24, .is_entry = 24},
                 .code = {.file = 16, .qualified_name = 24, .line_table = 32, .bytecode_copies = choice / 32 % 2 * 40},
                 .object = {.size = 8, .bytes = 16},
                 .string = {.state = 8, .ascii_text = 12, .other_text = 12}}};
  std::optional<GeneratedFunction> function;
  switch (choice % 8) {
    case 0:
      find_python(memory, 0);
      break;
    case 1:
      python_line_at(contents, 1, choice);
      break;
    case 2:
      function = GeneratedFunction::of_jitted_method(memory, {8, 40}, 0);
      break;
    case 3:
      function = GeneratedFunction::registered_at(memory, 0, 8);
      break;
    case 4:
      find_pe_export(memory, 0, "a", choice / 8 % 2 == 0 ? x86_64 : x86_32);
      break;
    case 5:
      find_list_used_by(memory, 0);
      break;
    default:
      PythonFrames(memory, python).runs_of(0);
  }
  for (const bool is_return_address : {false, true}) {
    if (function && function->range().contains(9)) function->rule_at(9, is_return_address);
  }
}
