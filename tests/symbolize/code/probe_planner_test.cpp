#include "symbolize/code/probe_planner.h"

#include "core/base/byte_writer.h"
#include "tests/support/catch.h"
#include "tests/symbolize/code/made_up_library.h"

namespace prof::test {
namespace {

using Addresses = std::vector<std::uint64_t>;
using Names = std::vector<std::string>;

// push rbp; mov rbp, rsp; xor eax, eax; pop rbp; ret
constexpr const char* ordinary = "55 48 89 e5 31 c0 5d c3";
constexpr const char* branches_in = "a branch leads into its first bytes";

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
  CHECK(to_hex(patched.hooks.at(0).original) == "55 48 89 e5 31 c0");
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
  CHECK(plan.file_offset_of(0x1040) == 0x440);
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
        "it has no known extent, or its first instruction is unknown");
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

TEST_CASE("a function's exits are the returns that can be reached from its entry") {
  const auto [what, listing, exits] = GENERATE(table<const char*, const char*, Addresses>({
      {"two returns", "85 ff 74 01 c3 90 c3", {0x1004, 0x1006}},
      {"a call is none", "90 e8 00 01 00 00 c3", {0x1006}},
      {"nor is a jump out of the module", "74 01 c3 e9 00 01 00 00", {0x1002}},
      {"or a branch out of it", "85 ff 0f 85 00 01 00 00 c3", {0x1008}},
      {"or a jump through a register", "90 ff e0", {}},
      {"a table of data after the return", "48 8d 05 01 00 00 00 c3 63 c3 90 c3", {0x1007}},
      {"one that the code jumps over", "eb 02 c3 c3 90 c3", {0x1005}},
      {"one after a call that does not return", "48 8d 05 05 00 00 00 e8 00 01 00 00 c3 c3", {}},
      {"one in a function with an indirect jump", "55 48 8d 05 02 00 00 00 ff e1 04 00 00 00 c3 c3", {}},
      // lea rax, table; jmp rcx; two cases; data that looks like a third; the table
      {"the cases of a switch", "48 8d 05 05 00 00 00 ff e1 c3 c3 c3 fd ff ff ff fe ff ff ff", {0x1009, 0x100a}},
      {"none if its first instruction is one", "c3", {}},
  }));
  INFO(what);
  CHECK(uprobes_of(listing).exits == exits);
}

TEST_CASE("a call that ends in a jump within the module ends at the returns of what it jumps to") {
  // f: je; ret; jmp g.  g: je; ret; jne h; jmp through the GOT.  h: nop; ret
  Library library{{"f", "74 01 c3 eb 3b"}, {"g", "74 01 c3 75 3b ff 25 00 02 00 00"}, {"h", "90 c3"}};
  CHECK(uprobes_of(library).exits == Addresses{0x1002, 0x1042, 0x1081});
  CHECK(uprobes_of(library).departures == Addresses{0x1045});

  const Library through_plt{{"f", "90 eb 3d"}, {"g@plt", "ff 25 00 02 00 00"}, {"g", "90 c3"}};
  CHECK(uprobes_of(through_plt).exits == Addresses{0x1081});

  // Here a call can leave by a branch that no probe sees, and a later call to g would seem to end it.
  const Library unseen{{"f", "74 01 c3 eb 3b"}, {"g", "0f 85 00 02 00 00 c3"}};
  CHECK(uprobes_of(unseen).exits == Addresses{0x1002});
}

TEST_CASE("the return after a catch block is an exit, though only an exception leads there") {
  // nop; ret; the landing pad: nop; call __cxa_end_catch; ret
  CHECK(uprobes_of(Library{{"f", "90 c3 90 e8 38 00 00 00 c3"}, {"__cxa_end_catch@plt", "ff 25 00 02 00 00"}}).exits ==
        Addresses{0x1001, 0x1008});
}

TEST_CASE("a function is left alone if an indirect jump may lead into its first bytes") {
  constexpr const char* may_lead_in = "a jump table or computed goto may lead into its first bytes";
  // push rbx; again: inc eax; nop; nop; jmp rcx; ret
  Library library{{"f", "53 ff c0 90 90 ff e1 c3"}};
  library.base = GENERATE(0, 0x180000000);
  const auto point_at = [&](std::initializer_list<std::uint64_t> addresses) {
    ByteWriter table;
    for (const std::uint64_t address : addresses) table.fixed(library.base + address);
    library.data = table.data();
    return skip_reason(library, ProbeTechnique::Patch);
  };
  CHECK(point_at({0x1007, 0x1001}) == may_lead_in);
  CHECK(point_at({0x1007}).empty());
  CHECK(point_at({0x1007, 0x1000}).empty());  // no loop can repeat the push

  // With no prolog, a label can be at the entry itself, and each jump to it would count as a call.
  Library frameless{{"f", "90 ff c0 90 90 ff e1 c3"}};
  frameless.base = library.base;
  frameless.data = library.data;
  CHECK(skip_reason(frameless, ProbeTechnique::Uprobe) == may_lead_in);
  frameless.data.insert(8, 64, '\0');  // now it is only the function's address, as in a vtable
  CHECK(skip_reason(frameless, ProbeTechnique::Uprobe).empty());

  // push rbx; again: nop; lea rax, table; jmp rcx; ret; the table, of offsets to `again` and to the ret
  CHECK(skip_reason({{"f", "53 90 48 8d 05 03 00 00 00 ff e1 c3 f5 ff ff ff ff ff ff ff"}}, ProbeTechnique::Patch) ==
        may_lead_in);
  // The same with the address of a label, to which anything can be added.
  CHECK(skip_reason({{"f", "53 90 48 8d 05 02 00 00 00 ff e1 90 90 90 c3"}}, ProbeTechnique::Patch) == may_lead_in);
}

TEST_CASE("MSVC's table of RVAs keeps a patch off the cases that it leads to") {
  Library library{{"f", "53 ff c0 90 90 ff e1 c3 07 10 00 00 01 10 00 00"}};
  library.base = 0x180000000;
  CHECK_THAT(skip_reason(library, ProbeTechnique::Patch), Contains("jump table"));
}

TEST_CASE("bytes that cannot be reached from the entry are not patched") {
  // xor eax, eax; ret; and then data, or a landing pad
  CHECK(skip_reason({{"f", "31 c0 c3 90 90 90 c3"}}, ProbeTechnique::Patch) == "it is too short to patch");
}

TEST_CASE("a pattern finds functions by their own names before their template arguments, and can exclude them") {
  const Library library{
      {"dsp::mix(int)", ordinary}, {"std::vector<mixer>::size() const", ordinary}, {"pan(stereo)", ordinary}};
  CHECK(names_in(library.plan({.functions = {"*mix*"}})) == Names{"dsp::mix(int)"});
  CHECK(names_in(library.plan({.functions = {"*mixer*"}})) == Names{"std::vector<mixer>::size() const"});
  CHECK(names_in(library.plan({.excluded_functions = {"std::*", "mix"}})) == Names{"pan(stereo)"});
  CHECK_THROWS_WITH(library.plan({.excluded_functions = {"*"}}), "no function of libdsp.so is left to count");
}

TEST_CASE("a cold part's returns are exits of the function that jumps to it, and not of its namesake") {
  // test edi, edi; jne 0x1040; ret
  const Library library{{"f", "85 ff 75 3c c3"}, {"f.cold", "90 c3"}, {"f", "90 c3"}};
  const ProbePlan plan = library.plan({ProbeTechnique::Uprobe, true});
  CHECK(std::get<UprobeSite>(plan.sites.at(0).probe).exits == Addresses{0x1004, 0x1041});
  CHECK(std::get<UprobeSite>(plan.sites.at(1).probe).exits == Addresses{0x1081});
}

TEST_CASE("the edges of probes are where a thread is as it enters or leaves one") {
  // sub rsp, 8; call; add rsp, 8; ret
  const Library library{{"f", "48 83 ec 08 e8 00 01 00 00 48 83 c4 08 c3"}};
  CHECK(library.plan({ProbeTechnique::Uprobe, false}).probe_edges == Addresses{0x1000, 0x1001, 0x1004});
  CHECK(library.plan({ProbeTechnique::Uprobe, true}).probe_edges ==
        Addresses{0x1000, 0x1001, 0x1004, 0x1009, 0x100d, 0x100e});
}

TEST_CASE("a function that starts inside another's instruction gets no probe") {
  Library library{{"outer", "b8 90 90 90 90 b8 01 00 00 00 c3"}};
  library.symbols.symbols.add({.name = "inner", .start = code_start + 1, .size = 10});
  const ProbePlan plan = library.plan({GENERATE(ProbeTechnique::Patch, ProbeTechnique::Uprobe), false, {"inner"}});
  CHECK(std::get<SkippedSite>(plan.sites.at(0).probe).reason == "it starts inside an instruction of another function");
}

}  // namespace
}  // namespace prof::test
