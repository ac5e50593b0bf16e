#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/base/address_range.h"
#include "core/profile/module.h"

// Where the probes of one module go. symbolize/code/ works that out from the binary, and a Prober carries it out.
// Every address here is the module's own, so one plan serves every process that loads that build.
namespace prof {

enum class ProbeTechnique : std::uint8_t {
  Uprobe,  // a breakpoint that the Linux kernel places and handles
  Patch,   // a jump, written over the function's first instructions, to a stub that counts
};

// A function that cannot be probed safely.
struct SkippedSite {
  std::string reason;
};

struct UprobeSite {
  std::uint64_t address = 0;  // the entry, or the first instruction after it that can have a uprobe
  bool is_emulated = false;   // the kernel emulates that instruction, which is faster than single-stepping it
  // Its returns, and those of the module's functions that it ends by jumping to. Empty if it cannot be timed.
  std::vector<std::uint64_t> exits;
  // Jumps after which a call's end cannot be seen. It is forgotten there, so that no other function's return ends it.
  std::vector<std::uint64_t> departures;
};

// Four bytes of relocated code whose value depends on where the module and the stub are in the process.
struct Fixup {
  enum class Kind : std::uint8_t {
    Relative,  // the distance to the target from the end of the instruction
    LowHalf,   // of the target's 64-bit address
    HighHalf,
  };

  Kind kind{};
  std::size_t offset = 0;  // this and the next count from the start of the relocated code
  std::size_t instruction_end = 0;
  std::uint64_t target = 0;
};

// Of `jmp rel32`, which is what a patch writes at a function's entry.
inline constexpr std::size_t patch_jump_size = 5;

struct PatchSite {
  std::string original;   // the whole instructions that the jump overwrites
  std::string relocated;  // the same, rewritten to run anywhere within 2 GB and then jump back into the function
  std::vector<Fixup> fixups;
  bool emulates_call = false;  // `relocated` pushes a return address itself, which a shadow stack forbids
};

// One function.
struct ProbeSite {
  using Probe = std::variant<SkippedSite, UprobeSite, PatchSite>;

  std::string name;
  std::uint64_t entry = 0;
  Probe probe;
};

// Each site that is not skipped is of the technique that the plan was made for.
struct ProbePlan {
  Module module;
  AddressRange code;             // spans all its functions, probed or not; empty if it has none
  std::vector<ProbeSite> sites;  // by ascending entry
  // Where a thread is as it enters or leaves a uprobe. A sample that fell due inside the probe is taken there.
  std::vector<std::uint64_t> probe_edges;
  // From each of these addresses on, what is added to an address of code to give its offset in the file.
  std::map<std::uint64_t, std::int64_t> file_offset_biases;

  std::uint64_t file_offset_of(std::uint64_t address) const {
    return address + std::prev(file_offset_biases.upper_bound(address))->second;
  }
};

}  // namespace prof
