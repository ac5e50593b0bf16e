#include "symbolize/code/probe_planner.h"

#include <catch2/catch.hpp>

#include <stdexcept>

#include "tests/support/machine_code.h"

namespace prof::test {
namespace {

using Addresses = std::vector<std::uint64_t>;
using Names = std::vector<std::string>;

constexpr std::uint64_t code_start = 0x1000;
constexpr std::size_t code_offset = 0x400;  // in the file
constexpr std::size_t function_room = 0x40;

// push rbp; mov rbp, rsp; xor eax, eax; pop rbp; ret
constexpr const char* ordinary = "55 48 89 e5 31 c0 5d c3";
constexpr const char* branches_in = "a branch leads into its first bytes";

struct Function {
  std::string name;
  std::string listing;
};

// Its functions are at 0x1000, 0x1040 and so on.
class Library final : public Image {
 public:
  Library(std::initializer_list<Function> functions) : file_(code_offset, '\0') {
    for (const Function& function : functions) {
      std::string bytes = from_hex(function.listing);
      symbols.symbols.add(
          {.name = function.name, .start = code_start + file_.size() - code_offset, .size = bytes.size()});
      bytes.resize(function_room, '\xcc');
      file_ += bytes;
    }
  }

  ProbePlan plan(const ProbeChoice& choice) const { return plan_probes(module, *this, symbols, choice); }

  Module describe() const override { return module; }
  std::string_view bytes_at(std::uint64_t address) const override {
    if (!AddressRange::sized(code_start, file_.size() - code_offset).contains(address)) return {};
    return file_bytes().substr(address - code_start + code_offset);
  }
  std::string_view file_bytes() const override { return file_; }
  const llvm::object::ObjectFile& object() const override { throw std::logic_error("it is in no format"); }
  std::uint64_t dwarf_base() const override { return 0; }

  Module module{ElfOrigin{}, "/opt/libdsp.so"};
  ModuleSymbols symbols;

 private:
  std::string file_;
};

Names names_in(const ProbePlan& plan) {
  Names names;
  for (const ProbeSite& site : plan.sites) names.push_back(site.name);
  return names;
}

// Of the first function. Empty if it is probed.
std::string skip_reason(const Library& library, ProbeTechnique technique) {
  const ProbePlan plan = library.plan({technique});
  const auto* skipped = std::get_if<SkippedSite>(&plan.sites.at(0).probe);
  return skipped ? skipped->reason : "";
}

UprobeSite uprobes_of(const Library& library) {
  return std::get<UprobeSite>(library.plan({ProbeTechnique::Uprobe, true}).sites.at(0).probe);
}
UprobeSite uprobes_of(const char* listing) { return uprobes_of(Library{{"f", listing}}); }

TEST_CASE("the technique is the one that is asked for, whatever the file's format") {
  Library library{{"f", ordinary}};
  library.module.origin = GENERATE(ModuleOrigin(ElfOrigin{}), ModuleOrigin(PeOrigin{}));
  const ProbePlan patched = library.plan({ProbeTechnique::Patch});
  CHECK(to_hex(std::get<PatchSite>(patched.sites.at(0).probe).original) == "55 48 89 e5 31 c0");
  CHECK(patched.probe_edges.empty());
  CHECK(std::get<UprobeSite>(library.plan({ProbeTechnique::Uprobe}).sites.at(0).probe).address == 0x1000);
}

TEST_CASE("only functions get sites, and each entry gets one") {
  Library library{{"f", ordinary},         {"f.cold", ordinary},          {"puts@plt", ordinary},
                  {"g [thunk]", ordinary}, {"h [import stub]", ordinary}, {"f [separated code]", ordinary},
                  {"g", ordinary}};
  library.symbols.symbols.add({.name = "alias_of_f", .start = 0x1000, .size = 8});
  library.symbols.symbols.add({.name = "only_inlined"});
  library.symbols.symbols.add({.name = "libdsp.so+0x1010", .start = 0x1010, .size = 8, .is_label = true});
  library.symbols.symbols.add({.name = "not_in_the_file", .start = 0x9000, .size = 8});
  CHECK(names_in(library.plan({})) == Names{"f", "g"});
}

TEST_CASE("chosen functions get the sites, and the plan still spans all the code") {
  const Library library{
      {"setup()", ordinary}, {"dsp::mix(int)", ordinary}, {"dsp::pan()", ordinary}, {"end", ordinary}};
  const ProbePlan plan = library.plan({.functions = {"dsp::m*", "pan"}});
  CHECK(names_in(plan) == Names{"dsp::mix(int)", "dsp::pan()"});
  CHECK(plan.sites.at(0).entry == 0x1040);
  CHECK(plan.code == AddressRange{0x1000, 0x10c8});
  CHECK(plan.file_offset_bias == 0x400 - 0x1000);
}

TEST_CASE("a module with nothing to probe is an error that says why") {
  const Library library{{"f", ordinary}};
  CHECK_THROWS_WITH(library.plan({.functions = {"x", "y*"}}), "no function of libdsp.so matches x or y*");
  CHECK_THROWS_WITH(plan_probes(library.module, library, {}, {}), "libdsp.so has no function symbols");
}

TEST_CASE("a function that loops back to its entry is skipped, and one that calls itself is not") {
  const auto technique = GENERATE(ProbeTechnique::Uprobe, ProbeTechnique::Patch);
  // sub rcx, 1; nop; jne entry; ret
  CHECK(skip_reason({{"f", "48 83 e9 01 90 75 f9 c3"}}, technique) == branches_in);
  // sub rcx, 1; nop; call entry; ret
  CHECK(skip_reason({{"f", "48 83 e9 01 90 e8 f6 ff ff ff c3"}}, technique).empty());
  // sub rcx, 1; nop; jne f.cold; ret, where f.cold jumps to the entry
  CHECK(skip_reason({{"f", "48 83 e9 01 90 75 39 c3"}, {"f.cold", "eb be"}}, technique) == branches_in);
}

TEST_CASE("a function that does not start with a valid instruction is skipped") {
  CHECK(skip_reason({{"f", "06 c3"}}, GENERATE(ProbeTechnique::Uprobe, ProbeTechnique::Patch)) ==
        "it has no known extent");
}

TEST_CASE("a function is not patched if another one jumps into the bytes that would be overwritten") {
  const auto with_jump_to = [](int offset) {
    return skip_reason({{"f", ordinary}, {"g", fmt::format("eb {:x}", 0xbe + offset)}}, ProbeTechnique::Patch);
  };
  CHECK(with_jump_to(0).empty());
  CHECK(with_jump_to(1) == branches_in);
  CHECK(with_jump_to(4) == branches_in);
  CHECK(with_jump_to(6).empty());
}

TEST_CASE("a uprobe goes past instructions that cannot have one") {
  const auto [what, listing, offset] = GENERATE(table<const char*, const char*, unsigned>({
      {"endbr64", "f3 0f 1e fa 55 5d c3", 4},
      {"lock inc", "f0 ff 07 90 c3", 3},
      {"a nop padded with cs", "66 2e 0f 1f 44 00 00 90 c3", 7},
      {"vzeroupper", "c5 f8 77 90 c3", 3},
      {"an AVX-512 move", "62 f1 7c 48 28 c1 90 c3", 6},
      {"but not a load through fs", "64 8b 00 90 c3", 0},
  }));
  INFO(what);
  CHECK(uprobes_of(listing).address == 0x1000 + offset);
}

TEST_CASE("a function gets no uprobe if none would be hit exactly once in each call") {
  constexpr const char* cannot = "the kernel cannot probe its first instruction";
  CHECK(skip_reason({{"f", "0f 0b 90 c3"}}, ProbeTechnique::Uprobe) == cannot);           // ud2
  CHECK(skip_reason({{"f", "f3 0f 1e fa 3e ff e0"}}, ProbeTechnique::Uprobe) == cannot);  // endbr64; notrack jmp rax
  // endbr64; again: dec ecx; jne again; ret
  CHECK(skip_reason({{"f", "f3 0f 1e fa ff c9 75 fc c3"}}, ProbeTechnique::Uprobe) == branches_in);
}

TEST_CASE("the kernel emulates pushes, nops and direct branches, and single-steps the rest") {
  for (const char* listing : {"55 c3", "41 57 c3", "90 c3", "74 00 c3", "e8 00 01 00 00 c3"}) {
    CAPTURE(listing);
    CHECK(uprobes_of(listing).is_emulated);
  }
  for (const char* listing : {"31 c0 c3", "6a 50 c3", "ff 37 c3", "ff d0 c3"}) {
    CAPTURE(listing);
    CHECK_FALSE(uprobes_of(listing).is_emulated);
  }
}

TEST_CASE("a function's exits are its returns and tail calls") {
  const auto [what, listing, exits] = GENERATE(table<const char*, const char*, Addresses>({
      {"two returns", "85 ff 74 01 c3 90 c3", {0x1004, 0x1006}},
      {"a call is none", "90 e8 00 01 00 00 c3", {0x1006}},
      {"a direct tail call", "90 e9 00 01 00 00", {0x1001}},
      {"a jump through the GOT", "74 01 c3 ff 25 00 02 00 00", {0x1002, 0x1003}},
      {"a jump through a register, with no other way out", "90 ff e0", {0x1001}},
      {"one after a pop", "74 01 c3 5b ff e0", {0x1002, 0x1004}},
      {"one after leave", "74 01 c3 c9 ff e0", {0x1002, 0x1004}},
      {"one after add rsp", "74 01 c3 48 83 c4 08 ff e0", {0x1002, 0x1007}},
      {"a switch is none", "48 01 d0 ff e0 c3", {0x1005}},
      {"nor is one after an operand that looks like a pop", "b2 5b ff e0 c3", {0x1004}},
      {"with a conditional tail call it cannot be timed", "85 ff 0f 85 00 01 00 00 c3", {}},
      {"nor with a tail call that cannot be probed", "74 01 c3 5b 3e ff e0", {}},
      {"nor if its first instruction is an exit", "c3", {}},
  }));
  INFO(what);
  CHECK(uprobes_of(listing).exits == exits);
}

TEST_CASE("a cold part's returns are exits of the function that jumps to it, and not of its namesake") {
  // test edi, edi; jne 0x1040; ret
  const Library library{{"f", "85 ff 75 3c c3"}, {"f.cold", "90 c3"}, {"f", "90 c3"}};
  const ProbePlan plan = library.plan({ProbeTechnique::Uprobe, true});
  CHECK(std::get<UprobeSite>(plan.sites.at(0).probe).exits == Addresses{0x1004, 0x1041});
  CHECK(std::get<UprobeSite>(plan.sites.at(1).probe).exits == Addresses{0x1081});
}

TEST_CASE("the edges of probes are where a thread is as it enters or leaves one") {
  // sub rsp, 8; call; add rsp, 8; jmp 0x1112
  const Library library{{"f", "48 83 ec 08 e8 00 01 00 00 48 83 c4 08 e9 00 01 00 00"}};
  CHECK(library.plan({ProbeTechnique::Uprobe, false}).probe_edges == Addresses{0x1000, 0x1001, 0x1004});
  CHECK(library.plan({ProbeTechnique::Uprobe, true}).probe_edges ==
        Addresses{0x1000, 0x1001, 0x1004, 0x1009, 0x100d, 0x100e, 0x1112});
}

}  // namespace
}  // namespace prof::test
