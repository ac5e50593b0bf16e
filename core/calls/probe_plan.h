#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/patching/hook.h"
#include "core/profile/module.h"

// Where the probes of one module go. symbolize/code/ works that out from the binary, and a Prober carries it out.
// Every address here is the module's own, so one plan serves every process that loads that build.
namespace prof {

enum class ProbeTechnique : std::uint8_t {
  Uprobe,  // a breakpoint that the Linux kernel places and handles
  Patch,   // jumps, written over some of the function's instructions, to stubs that count and time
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

struct PatchSite {
  std::size_t hook = 0;  // the one at its entry, in ProbePlan::hooks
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
  std::vector<Hook> hooks;       // by ascending address
  // Where a thread is as it enters or leaves a uprobe. A sample that fell due inside the probe is taken there.
  std::vector<std::uint64_t> probe_edges;
  // From each of these addresses on, what is added to an address of code to give its offset in the file.
  std::map<std::uint64_t, std::int64_t> file_offset_biases;

  std::uint64_t file_offset_of(std::uint64_t address) const {
    return address + std::prev(file_offset_biases.upper_bound(address))->second;
  }
  // What is added to the module's addresses in a process, given its LoadedCode::base there.
  std::uint64_t load_bias(std::uint64_t base) const {
    return module.kind() == ModuleKind::Elf ? base + file_offset_of(code.start) - code.start : base;
  }
};

}  // namespace prof
