#include <algorithm>

#include "symbolize/code/frame_size.h"
#include "symbolize/code/reachable.h"
#include "symbolize/debug_info/demangle.h"
#include "symbolize/debug_info/listed_names.h"
#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/locate/find_source.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/locate/search_path.h"
#include "symbolize/resolve.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

using namespace std::string_view_literals;
using Strings = std::vector<std::string>;

TEST_CASE("Itanium, MSVC and both kinds of Rust names are demangled") {
  CHECK(demangle("_ZN3dsp3mixEPfi") == "dsp::mix(float*, int)");
  CHECK(demangle("_ZN3dsp3mixEPfi.cold") == "dsp::mix(float*, int) (.cold)");
  CHECK(demangle("?mix@dsp@@YAXPEAMH@Z") == "dsp::mix(float *, int)");
  CHECK(demangle("_RNvCs1234_7mycrate3foo") == "mycrate::foo");
  CHECK(demangle("_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE") ==
        "<&T as core::fmt::Debug>::fmt");
  CHECK(demangle("_Znonsense") == "_Znonsense");
}

TEST_CASE("a symbol names only its own bytes, and aliases are not taken for folded functions") {
  SymbolTable table({{"__libc_malloc", 0x10, 8}, {"malloc", 0x10, 8}, {"_Z1av", 0x20, 8}, {"_Z1bv", 0x20, 8}});
  CHECK(table.lookup(0x17).at(0).function.name == "malloc");
  CHECK(table.lookup(0x17).at(0).function.folded_with.empty());
  CHECK(table.lookup(0x18).empty());
  CHECK(table.lookup(0x20).at(0).function.folded_with == Strings{"b()"});
}

TEST_CASE("kernel symbols run to the next, and hidden addresses name nothing") {
  const auto symbols =
      read_kernel_symbols("ffff1000 T vfs_read\nffff1200 t ext4_go\t[ext4]\nffff1300 D data\nffff1400 T end\n");
  CHECK(symbols->lookup(0xffff11ff).at(0).function.name == "vfs_read");
  CHECK(symbols->lookup(0xffff1200).at(0).function.name == "ext4_go");
  for (const std::uint64_t address : {0xffff0fff, 0xffff1300, 0xffff1400}) CHECK(symbols->lookup(address).empty());
  CHECK_FALSE(read_kernel_symbols("00000000 T vfs_read\n00000000 T end\n"));
}

TEST_CASE("a symbol path has folders, stores, caches and servers") {
  SearchPath path;
  path.add(
      R"(C:\plain\;cache*C:\cache;SRV*https://a.example/;srv*C:\own*\\share\store*http://b.example;symsrv*symsrv.dll*D:\s;;srv*)");
  CHECK(path.folders == Strings{R"(C:\plain)", R"(C:\cache)", R"(C:\own)", R"(\\share\store)", R"(D:\s)"});
  CHECK(path.servers ==
        std::vector<SearchPath::Server>{{"https://a.example", R"(C:\cache)"}, {"http://b.example", R"(C:\own)"}});
}

TEST_CASE("a leaf owns what it can reach, and not the function that it jumps to") {
  const Disassembler disassembler;
  CHECK(reachable_end(disassembler, "\x85\xc9\x74\x01\xc3\x31\xc0\xc3\x90\x90\xc3"sv, 0x1000) ==
        0x1008);  // test; je; ret; xor; ret
  CHECK(reachable_end(disassembler, "\xff\xc1\xeb\x0c\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\x90\xc3"sv,
                      0x1000) == 0x1004);
}

TEST_CASE("a frame's size is read from its prolog, unless it varies") {
  const Disassembler disassembler;
  const std::string prolog("\x55\x48\x89\xe5\x41\x54\x89\xf8\x53\x48\x83\xec\x20\xe8\0\0\0\0"sv);
  CHECK(frame_size(disassembler, prolog, Instruction::Register::Rbp) == FrameSize{48, 48});
  CHECK_FALSE(frame_size(disassembler, prolog + "\x48\x29\xc4", Instruction::Register::Rbp));  // sub rsp, rax
}

TEST_CASE("a moved source is found by the end of its path, and doubted if its checksum or date is wrong") {
  const Scratch folder;
  write_text(folder / "a.cpp", "abc");
  const auto find = [&](const std::string& md5, std::int64_t built) {
    return find_source({R"(D:\build\src\a.cpp)", md5.empty() ? ChecksumKind::None : ChecksumKind::Md5, md5},
                       {folder.path()}, built)
        .value();
  };
  CHECK(find("900150983cd24fb0d6963f7d28e17f72", 1).doubt.empty());
  CHECK_THAT(find(std::string(32, '0'), 0).doubt, Contains("checksum"));
  CHECK_THAT(find("", 1).doubt, Contains("changed after"));
}

TEST_CASE("DLLs of both toolchains give names and lines") {
  const std::string path = pe_workload(GENERATE("pdb_plugin.dll", "gnu_plugin.dll"));
  const std::uint64_t entry = export_address(PeImage(path), "plugin_round");
  const ModuleSymbols symbols =
      Resolver().resolve({.module = describe_binary(path), .addresses = {entry}, .function_list_limit = 100});
  CHECK(symbols.status == SymbolStatus::Full);
  const Location& location = symbols.locations.at(entry).back();
  CHECK(symbols.symbols[location.symbol].name == "plugin_round");
  CHECK(location.line == line_with("tests/workloads/plugin.cpp", "void plugin_round"));
  CHECK(std::ranges::count_if(symbols.symbols, [](const Symbol& symbol) {
          return symbol.name.find("::three") != std::string::npos;
        }) == 1);
}

TEST_CASE("in a stripped DLL an export does not name the code after it") {
  const std::string path = pe_workload(GENERATE("hidden_msvc.dll", "hidden_mingw.dll"));
  const PeImage image(path);
  std::vector<std::uint64_t> loops;
  const PeImage::Section& code = image.sections().front();
  for (std::size_t at = 0; (at = code.bytes.find("\x48\x0f\xaf", at + 1)) != std::string_view::npos;)
    loops.push_back(code.start + at);
  REQUIRE(loops.size() == 8);
  const ModuleSymbols symbols = Resolver().resolve({.module = describe_binary(path), .addresses = loops});
  CHECK(symbols.status == SymbolStatus::ExportsOnly);
  for (const Symbol& symbol : symbols.symbols)
    CHECK_THAT(symbol.name, Matches(R"(hidden_\w+\.dll\+0x[0-9a-f]+\.\.0x[0-9a-f]+)"));
}

}  // namespace
}  // namespace prof::test
