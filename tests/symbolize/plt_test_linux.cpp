#include <map>

#include "core/base/text/split.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace prof::test {
namespace {

using NamesByAddress = std::map<std::uint64_t, std::string>;

// From its labels, such as "0000000000001030 <puts@plt>:". It names the lazy binder's entry as an offset from a stub.
NamesByAddress ask_objdump(const std::string& library) {
  NamesByAddress names;
  const std::string listing = output_of({"objdump", "-d", library});
  for (const std::string_view line : split(listing, '\n')) {
    if (!line.ends_with("@plt>:")) continue;
    const std::size_t name = line.find('<') + 1;
    names[std::stoull(std::string(line), nullptr, 16)] = line.substr(name, line.rfind('>') - name);
  }
  return names;
}

TEST_CASE("PLT stubs have objdump's names in each layout") {
  const Scratch folder;
  // A function whose address is also taken gets its stub in .plt.got.
  write_text(folder / "calls.c",
             "#include <stdio.h>\n"
             "void* calls(void) { puts(\"\"); getchar(); perror(0); return (void*)perror; }\n");
  const std::string layout = GENERATE("-Wl,-z,lazy", "-Wl,-z,now", "-Wl,-z,ibtplt", "-fuse-ld=gold");
  CAPTURE(layout);
  output_of({"gcc", "-shared", "-fPIC", layout, "calls.c", "-o", "calls.so"}, folder.path());

  NamesByAddress names;
  for (const SymbolTable::Entry& stub : plt_symbols(ElfImage(folder / "calls.so"))) names[stub.start] = stub.name;
  CHECK(names.size() >= 3);
  CHECK(names == ask_objdump(folder / "calls.so"));
}

}  // namespace
}  // namespace prof::test
