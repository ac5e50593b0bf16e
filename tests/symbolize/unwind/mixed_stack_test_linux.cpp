#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/support/catch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

constexpr std::uint64_t elf_base = 0x7f00'0000'0000;
constexpr std::uint64_t pe_base = 0x1'8000'0000;
constexpr std::uint64_t generated = 0x5000'0000;
constexpr std::uint64_t stack_top = 0x10'0000;

std::uint64_t symbol_address(const ElfImage& image, const std::string& name) {
  const std::vector<SymbolTable::Entry> symbols = elf_symbols(image, ElfTable::Dynamic);
  const auto found = std::ranges::find(symbols, name, &SymbolTable::Entry::name);
  REQUIRE(found != symbols.end());
  return found->start;
}

// The address after a function's first call, which must be a direct one.
std::uint64_t after_first_call(const Image& image, std::uint64_t function) {
  constexpr std::size_t call_size = 5;
  return function + image.bytes_at(function).find('\xe8') + call_size;
}

TEST_CASE("one stack passes through an ELF module, a PE module and frame-pointer code in no file") {
  const std::string library = workload("libstacks.so");
  const std::string dll = pe_workload("handwritten.dll");
  const ElfImage elf(library);
  const PeImage pe(dll);
  AddressSpace space;
  space.map({elf_base, elf_base + elf.file_bytes().size(), 0, std::make_shared<LoadedFile>(library, library)});
  space.map(pe_mapping(pe_base, ntdll_path, dll));
  space.map({generated, generated + 0x1000});
  ModuleSource* const elf_source = space.find(elf_base)->source.get();
  ModuleSource* const pe_source = space.find(pe_base)->source.get();

  const std::uint64_t innermost = symbol_address(elf, "innermost");
  const std::uint64_t plugin_round = symbol_address(elf, "plugin_round");
  const std::uint64_t in_plugin_round = after_first_call(elf, plugin_round);
  const std::uint64_t chained = export_address(pe, "chained");
  const std::uint64_t in_chained = after_first_call(pe, export_address(pe, "chained_twice"));
  const std::uint64_t run = export_address(pe, "run");
  const std::uint64_t in_run = after_first_call(pe, run);

  // Each stepper depends on an rbp that another restored: the generated code's was saved by the PE function that it
  // called, and that of `run` by the generated code, from where it passes through an ELF frame.
  const auto slot = [](std::size_t index) { return stack_top + 8 * index; };
  std::vector<std::uint64_t> stack(29, 7);
  stack[0] = pe_base + in_chained;  // `innermost` is at its first instruction
  stack[6] = slot(10);              // `chained` has 48 bytes, with rbp saved in the last eight, and then rbx
  stack[8] = generated + 0x40;
  stack[10] = slot(25);  // the generated code has one local, and then the frame pointer that it pushed
  stack[11] = elf_base + in_plugin_round;
  stack[13] = pe_base + in_run;  // `plugin_round` has eight bytes, for alignment
  stack[28] = 0;                 // `run` has a frame of variable size, and its return address 24 bytes above rbp

  ThreadSnapshot thread{.stack = {reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof stack[0]}};
  thread.registers[Register::Rip] = elf_base + innermost;
  thread.registers[Register::Rsp] = stack_top;
  const std::unique_ptr<Unwinder> unwinder = make_unwinder();
  std::vector<UnwoundFrame> frames;
  CHECK(unwinder->unwind(space, thread, frames) == StackEnd::Root);
  CHECK(frames == std::vector<UnwoundFrame>{{elf_source, innermost, innermost, false, slot(0)},
                                            {pe_source, in_chained, chained, true, slot(1)},
                                            {nullptr, generated + 0x40, std::nullopt, true, slot(9)},
                                            {elf_source, in_plugin_round, plugin_round, true, slot(12)},
                                            {pe_source, in_run, run, true, slot(14)}});
  CHECK(unwinder->describe(*elf_source).kind() == ModuleKind::Elf);
  CHECK(unwinder->describe(*pe_source).kind() == ModuleKind::Pe);
}

}  // namespace
}  // namespace prof::test
