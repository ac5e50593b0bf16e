// An ELF or PE file's headers, symbol tables and unwind tables. The file's own bytes serve as the stack.

#include <sys/mman.h>
#include <unistd.h>

#include "platform/linux/descriptor.h"
#include "symbolize/code/unwound_code.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/debug_info/pe_symbols.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

void unwind_everywhere(Unwinder& unwinder, const AddressSpace& space, std::uint64_t base, std::string_view stack) {
  ThreadSnapshot thread{.stack = std::string(stack.substr(0, 512))};
  thread.registers.values.fill(0x7000'0040);
  thread.registers[Register::Rsp] = 0x7000'0000;
  std::vector<UnwoundFrame> frames;
  for (std::uint64_t offset = 0x1000; offset < 0x1600; offset += 7) {
    thread.registers[Register::Rip] = base + offset;
    thread.knows_all_registers = offset % 3 != 0;
    thread.arch = unwinder.describe(*space.find(base)->source).is_32_bit() ? x86_32 : x86_64;
    frames.clear();
    unwinder.unwind(space, thread, frames);
  }
}

}  // namespace

void try_input(std::string_view bytes) {
  const platform::Descriptor file(memfd_create("fuzz", 0));
  platform::write_all(file.get(), bytes);
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  constexpr std::uint64_t base = 0x1000'0000;
  AddressSpace space;
  space.map(pe_mapping(base, "fuzz", path));
  unwind_everywhere(*make_unwinder(), space, base, bytes);
  if (bytes.starts_with("MZ")) {
    const PeImage image(path);
    image.code_relocations();
    image.late_code_relocations();
    image.exported_functions();
    unwound_code(image);
    return;
  }
  const ElfImage image(path);
  for (const ElfTable table : {ElfTable::Static, ElfTable::Dynamic})
    SymbolTable(elf_symbols(image, table, &image)).function_addresses();
  plt_symbols(image);
  image.late_code_relocations();
  unwound_code(image);
}

}  // namespace prof::test

// libelf 0.188 itself loses the section names of some damaged files. The unit tests under ASan see prof's own leaks.
// NOLINTNEXTLINE(readability-identifier-naming): LeakSanitizer asks for it by this name
extern "C" const char* __lsan_default_suppressions() { return "leak:libelf.so"; }
