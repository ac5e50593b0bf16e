// prof's names, lines and inline chains beside those of other tools, on binaries that we did not build.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/base/text/replace.h"
#include "core/base/text/split.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/unwind/pdata/function_table.h"
#include "tests/support/addresses.h"
#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

struct Place {
  std::string function;
  std::string file;
  unsigned line = 0;
};
using Chains = std::vector<std::vector<Place>>;

constexpr std::size_t address_count = 3000;

// The addresses of each symbol. Names that share one, such as `free` and `__libc_free`, are aliases.
using SymbolAddresses = std::map<std::string, std::set<std::string>, std::less<>>;

struct Comparison {
  // The share of the addresses to which prof must give a line. The rest are padding, or code with no lines. Each
  // figure is a point or two below what prof answers in Debian's builds of the binary, or in the pinned npm package's.
  double least_answered = 1;
  // If there are any, an outermost name must be exactly the reference's, or an alias of it.
  SymbolAddresses symbols;
  bool is_microsoft = false;
};

// Where Debian's package puts a binary's debug file. The test is skipped without it.
std::string debug_file_of(const std::string& binary, const std::string& package) {
  const std::string id = describe_binary(binary).elf().build_id;
  std::string path = "/usr/lib/debug/.build-id/" + id.substr(0, 2) + '/' + id.substr(2) + ".debug";
  need_file(path, "the package " + package);
  return path;
}

std::string_view without_version(std::string_view symbol) { return symbol.substr(0, symbol.find('@')); }

SymbolAddresses ask_nm(const std::string& binary, const Arguments& options = {}) {
  SymbolAddresses symbols;
  std::istringstream text(output_of(Arguments{"nm", "--defined-only", binary} + options));
  for (std::string address, type, name; text >> address >> type >> name;)
    symbols[std::string(without_version(name))].insert(address);
  REQUIRE_FALSE(symbols.empty());
  return symbols;
}

Chains ask_prof(const std::string& binary) {
  const Json answer = Json::parse(output_of(prof_command(Arguments{"symbols", binary, "--format", "json"} +
                                                         address_options(code_addresses(binary, address_count)))));
  Chains chains;
  for (const Json& address : answer.at("addresses")) {
    std::vector<Place>& chain = chains.emplace_back();
    for (const Json& frame : address.at("frames")) {
      std::string names = frame.at("function");
      for (const Json& other : frame.value("folded_with", Json::array())) names += '\n' + other.get<std::string>();
      chain.push_back({names, frame.at("file").is_null() ? "" : frame.at("file"),
                       frame.at("line").is_null() ? 0 : frame.at("line").get<unsigned>()});
    }
  }
  return chains;
}

// It crashes on a few addresses of Microsoft's PDBs. Those get an empty chain, and it is started again after them.
Chains ask_llvm(const std::string& binary, const std::string& names = "linkage") {
  need_tools({"llvm-symbolizer-19"});
  const Arguments addresses = code_addresses(binary, address_count, describe_binary(binary).preferred_base());
  const std::string script =
      R"(ulimit -c 0; printf '%s\n' "$@" | LLVM_DISABLE_SYMBOLIZATION=1 llvm-symbolizer-19 --no-debuginfod --output-style=JSON --obj "$0" --functions=)" +
      names;
  Chains chains;
  while (chains.size() < addresses.size()) {
    const Outcome outcome =
        run(Arguments{"sh", "-c", script, binary} +
            Arguments(addresses.begin() + static_cast<std::ptrdiff_t>(chains.size()), addresses.end()));
    REQUIRE(outcome.status != 127);  // it could not be started
    for (const std::string_view line : split(outcome.out, '\n')) {
      if (line.empty()) continue;
      std::vector<Place>& chain = chains.emplace_back();
      const Json answer = Json::parse(line);
      for (const Json& frame : answer.at("Symbol"))
        chain.push_back({frame.at("FunctionName"), frame.at("FileName"), frame.at("Line")});
    }
    if (outcome.status != 0) chains.emplace_back();
  }
  return chains;
}

Chains ask_elfutils(const std::string& binary) {
  const std::string text =
      output_of(Arguments{"env", "-u", "DEBUGINFOD_URLS", "eu-addr2line", "-a", "-f", "-i", "-e", binary} +
                code_addresses(binary, address_count));
  const std::vector<std::string_view> lines = split(text, '\n');
  Chains chains;
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    if (lines[at].starts_with("0x")) {
      chains.emplace_back();
      continue;
    }
    const std::vector<std::string_view> place = split(lines[at + 1], ':');
    chains.back().push_back({std::string(lines[at].substr(0, lines[at].find(" inlined at "))), std::string(place[0]),
                             static_cast<unsigned>(std::stoul(std::string(place.at(1))))});
    ++at;
  }
  return chains;
}

// Of a function's several symbols, each tool may pick another. LLVM also drops the suffix of a clone or a cold part.
bool is_same_symbol(std::string_view ours, std::string_view theirs, const SymbolAddresses& symbols) {
  theirs = without_version(theirs);
  const auto own = symbols.find(ours);
  const auto other = symbols.find(theirs);
  if (own == symbols.end()) return false;
  if (theirs.empty()) return true;  // a function that GCC has copied from another has no range in its DWARF
  if (ours == theirs || without_clone_suffix(ours) == theirs) return true;
  return other != symbols.end() &&
         std::ranges::any_of(own->second, [&](const std::string& address) { return other->second.contains(address); });
}

// Each kind of difference in a name that is allowed, with its reason.
bool is_same_function(const std::string& ours, const std::string& theirs, bool is_outermost,
                      const SymbolAddresses& symbols) {
  if (is_outermost && !symbols.empty()) {
    // A part that only an assembler alias names gets its function's name from the source.
    if (theirs == "__GI_" + std::string(without_clone_suffix(ours))) return true;
    // prof gives several names where it takes the aliases for functions that the linker folded.
    return std::ranges::all_of(split(ours, '\n'),
                               [&](std::string_view name) { return is_same_symbol(name, theirs, symbols); });
  }
  // LLVM cannot name a function that Microsoft's linker inlined from another object.
  if (theirs == "<unknown UDT>") return true;
  // A hot-patch prolog lies before the range that DWARF gives, and only its symbol names it.
  if (is_outermost && theirs.empty()) return true;
  return std::ranges::any_of(split(ours, '\n'), [&](std::string_view name) {
    // LLVM keeps an MSVC name's access, return type and calling convention, and a C function's assembler alias, such
    // as __GI_x. elfutils drops a clone's suffix. prof marks thunks.
    name = without_clone_suffix(name.substr(0, name.rfind(" [")));
    return theirs.find(name) != std::string::npos ||
           (theirs.starts_with("__GI_") && name.ends_with(theirs.substr(theirs.find_first_not_of('_', 5))));
  });
}

void compare(const Chains& ours, const Chains& theirs, const Comparison& how) {
  REQUIRE(ours.size() == theirs.size());
  std::size_t answered = 0;
  std::size_t compared = 0;
  Arguments differences;
  for (std::size_t index = 0; index < ours.size(); ++index) {
    // The others blame padding, and code with no lines, on the symbol or row before it.
    if (ours[index].empty() || ours[index].back().line == 0) continue;
    ++answered;
    if (theirs[index].empty()) continue;
    ++compared;
    // LLVM 19 misreads the annotation of a PDB that ends a row and starts the next, which Microsoft's compiler uses and
    // clang does not. It then loses inner inlined frames, or gives them a later row's line: `llvm-pdbutil dump` shows
    // it.
    const std::size_t lost =
        how.is_microsoft && ours[index].size() > theirs[index].size() ? ours[index].size() - theirs[index].size() : 0;
    bool is_same = ours[index].size() == theirs[index].size() + lost;
    for (std::size_t depth = 0; is_same && depth < theirs[index].size(); ++depth) {
      const Place& own = ours[index][depth + lost];
      const bool is_outermost = depth + 1 == theirs[index].size();
      const Place& other = theirs[index][depth];
      // The tools join a relative path to its folder in different ways.
      is_same = ((how.is_microsoft && !is_outermost) ||
                 (own.line == other.line && (own.line == 0 || file_name_of(own.file) == file_name_of(other.file)))) &&
                is_same_function(own.function, other.function, is_outermost, how.symbols);
    }
    if (is_same) continue;
    std::string& text = differences.emplace_back(std::to_string(index));
    for (const auto* chain : {&ours[index], &theirs[index]}) {
      text += "\n ";
      for (const Place& place : *chain)
        text += " < " + place.function.substr(0, 70) + ' ' + std::string(file_name_of(place.file)) + ':' +
                std::to_string(place.line);
    }
  }
  CHECK(static_cast<double>(answered) / static_cast<double>(ours.size()) >= how.least_answered);
  // The reference answers nearly all of those too. LLVM crashes on up to 9% of a Microsoft PDB's addresses.
  CHECK(compared > answered * (how.is_microsoft ? 85 : 95) / 100);
  CAPTURE(differences.size());
  differences.resize(std::min<std::size_t>(differences.size(), 8));
  CHECK(differences == Arguments{});
}

// Lines by address. All the code is in the first section, at 0x1000.
std::multimap<std::uint64_t, unsigned> line_table(const std::string& binary) {
  std::istringstream text(output_of({"sh", "-c", R"(llvm-pdbutil-19 dump -l "$0" | grep -oE ' [0-9]+ [0-9A-F]{8} ')",
                                     std::filesystem::path(binary).replace_extension(".pdb")}));
  std::multimap<std::uint64_t, unsigned> rows;
  for (std::uint64_t line = 0, offset = 0; text >> std::dec >> line >> std::hex >> offset;)
    rows.emplace(0x1000 + offset, line);
  return rows;
}

Arguments microsoft_binaries() {
  Arguments binaries;
  for (const auto& entry : std::filesystem::directory_iterator(node_path("node-pty/prebuilds/win32-x64"))) {
    if (entry.is_regular_file() && entry.path().extension() != ".pdb" &&
        std::filesystem::exists(std::filesystem::path(entry).replace_extension(".pdb")))
      binaries.push_back(entry.path());
  }
  REQUIRE(binaries.size() >= 3);
  return binaries;
}

TEST_CASE("libc's names, lines and inline chains are llvm-symbolizer's") {
  const std::string libc = "/usr/lib/x86_64-linux-gnu/libc.so.6";
  const SymbolAddresses symbols = ask_nm(debug_file_of(libc, "libc6-dbg"));
  compare(ask_prof(libc), ask_llvm(libc), {.least_answered = 0.955, .symbols = symbols});
}

TEST_CASE("Wine's DLLs' names, lines and inline chains are llvm-symbolizer's") {
  const std::string dll =
      std::string("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/") + GENERATE("ntdll.dll", "kernelbase.dll");
  need_file(dll, "the package wine64");
  // With linkage names, LLVM prefers the export table to DWARF, and blames some code on the export before it.
  compare(ask_prof(dll), ask_llvm(dll, "short"), {.least_answered = 0.82});
}

TEST_CASE("the names, lines and inline chains of Wine's 32-bit DLLs are llvm-symbolizer's", "[wine]") {
  const char* folder = std::getenv("PROF_WINE32");
  const std::filesystem::path libraries = std::filesystem::path(folder ? folder : "/usr/lib/wine").parent_path();
  const std::string dll = libraries / "i386-linux-gnu/wine/i386-windows" / GENERATE("ntdll.dll", "kernelbase.dll");
  need_file(dll, "the Wine that `./dev test windows` unpacks");
  // LLVM would take an underscore off every name, also those from DWARF, which has no decorations.
  compare(ask_prof(dll), ask_llvm(dll, "short --no-demangle"), {.least_answered = 0.8});
}

// Debian has no debug package for it in the main archive, so these are its exports.
TEST_CASE("the names of the 32-bit libc are llvm-symbolizer's") {
  const std::string libc = "/usr/lib32/libc.so.6";
  need_file(libc, "the package libc6-i386");
  const Chains ours = ask_prof(libc);
  const Chains theirs = ask_llvm(libc);
  const SymbolAddresses symbols = ask_nm(libc, {"--dynamic"});
  std::size_t named = 0;
  for (std::size_t index = 0; index < ours.size(); ++index) {
    const std::string own = ours[index].empty() ? "" : ours[index].back().function;
    const std::string& other = theirs.at(index).at(0).function;
    CAPTURE(index, own, other);
    const bool has_name = !own.empty() && own.find("+0x") == std::string::npos;
    CHECK(has_name == !other.empty());
    if (has_name) CHECK(is_same_function(own, other, true, symbols));
    named += has_name ? 1 : 0;
  }
  CHECK(named > address_count / 5);
}

TEST_CASE("a dwz'd Debian package's names, lines and inline chains are those of elfutils and LLVM") {
  need_tools({"eu-addr2line"});
  need_file("/usr/bin/python3", "the package python3");
  const std::string python = std::filesystem::canonical("/usr/bin/python3");
  debug_file_of(python, "python3-dbg");
  // After link-time optimisation elfutils finds few inline chains, and LLVM has those but not the names that dwz moved.
  Chains theirs = ask_llvm(python);
  const Chains elfutils = ask_elfutils(python);
  const Chains ours = ask_prof(python);
  for (std::size_t index = 0; index < theirs.size(); ++index) {
    if (elfutils.at(index).size() == theirs[index].size()) theirs[index] = elfutils[index];
    for (std::size_t depth = 0; depth + 1 < std::min(ours[index].size(), theirs[index].size()); ++depth) {
      if (theirs[index][depth].function.empty()) theirs[index][depth].function = ours[index][depth].function;
    }
  }
  compare(ours, theirs, {.least_answered = 0.977});
}

TEST_CASE("Microsoft's PDBs give llvm-symbolizer's names, lines and inline chains") {
  need_tools({"llvm-pdbutil-19"});
  for (const std::string& binary : microsoft_binaries()) {
    CAPTURE(binary);
    const Chains ours = ask_prof(binary);
    Chains theirs = ask_llvm(binary);
    // LLVM's lookup errs where several rows start at one address, where a function's lines are in several files, and
    // where functions were folded into one. There the PDB's own table, as llvm-pdbutil prints it, is the judge.
    const std::multimap<std::uint64_t, unsigned> rows = line_table(binary);
    const Arguments addresses = code_addresses(binary, address_count);
    std::size_t corrected = 0;
    for (std::size_t index = 0; index < ours.size(); ++index) {
      if (ours[index].empty() || theirs[index].empty()) continue;
      const Place& own = ours[index].back();
      Place& other = theirs[index].back();
      if (own.line == 0 || own.line == other.line) continue;
      const auto [row, end] =
          rows.equal_range(std::prev(rows.upper_bound(std::stoull(addresses[index], nullptr, 16)))->first);
      if (std::none_of(row, end, [&](const auto& entry) { return entry.second == own.line; })) continue;
      other = {other.function, own.file, own.line};
      ++corrected;
    }
    CHECK(corrected < ours.size() / 100);
    compare(ours, theirs, {.least_answered = 0.94, .is_microsoft = true});
  }
}

// LLVM does not follow these references. The names and lines are those of winpty's source, which the package has.
TEST_CASE("a function that Microsoft's linker inlined from another object has its name and line") {
  std::size_t checked = 0;
  for (const std::vector<Place>& chain : ask_prof(node_path("node-pty/prebuilds/win32-x64/winpty.dll"))) {
    for (std::size_t depth = 0; depth + 1 < chain.size(); ++depth) {
      const std::string file = replaced(chain[depth].file, "\\", "/");
      if (!file.ends_with("/shared/Buffer.cc") || !chain.back().file.ends_with("winpty.cc")) continue;
      const std::string source = read_text(node_path("node-pty" + file.substr(file.find("/deps/winpty/"))));
      const std::vector<std::string_view> lines = split(source, '\n');
      std::size_t start = chain[depth].line - 1;
      while (lines.at(start).find("Buffer::") == std::string_view::npos || lines[start].starts_with(' ')) --start;
      CHECK_THAT(std::string(lines[start]), Contains(chain[depth].function));
      ++checked;
    }
  }
  CHECK(checked > 10);
}

TEST_CASE("every .pdata entry of Microsoft's binaries parses") {
  std::size_t chained = 0;
  for (const std::string& binary : microsoft_binaries()) {
    const PeImage image(binary);
    const FunctionTable table(image);
    CHECK(table.entries().size() == image.exception_table().size() / sizeof(FunctionEntry));
    for (const FunctionEntry& entry : table.entries()) chained += table.chain_of(entry).links.size() > 1 ? 1 : 0;
  }
  CHECK(chained > 100);
}

}  // namespace
}  // namespace prof::test
