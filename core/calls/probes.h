#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/calls.h"
#include "core/profile/ids.h"
#include "core/profile/module.h"

// Counting calls: symbolize/ chooses the sites, as plain data, and platform/ puts probes there.
namespace prof {

inline Module probes_module() { return {ProbesOrigin{}, "[probes]"}; }

// One function's. Addresses are the module's own.
struct ProbeSite {
  std::string name;
  std::uint64_t entry = 0;
  std::string skip_reason;  // why it cannot be probed safely; empty if it can

  // For uprobes. The probe is at the entry, or just past instructions that cannot have one.
  std::uint64_t probe = 0;
  bool is_emulated = false;          // the kernel need not single-step that instruction
  std::vector<std::uint64_t> exits;  // empty if it cannot be timed

  // For patching: the first instructions, and the same rewritten to run anywhere within 2 GB and then go on.
  struct Fixup {
    enum class Kind : std::uint8_t { Relative, Low, High };  // 32 bits: from `end`, or one half of the whole address

    Kind kind{};
    std::size_t offset = 0;
    std::size_t end = 0;  // of its instruction
    std::uint64_t target = 0;
  };
  std::string original;
  std::string moved;
  std::vector<Fixup> fixups;
  bool fakes_call = false;  // `moved` pushes a return address itself, which a shadow stack forbids
};

struct ProbePlan {
  Module module;
  std::uint64_t code_start = 0;  // the extent of all its functions
  std::uint64_t code_end = 0;
  std::int64_t file_offset_bias = 0;  // added to an address of code, it gives the offset in an ELF file
  std::vector<ProbeSite> sites;
  // Where a thread is as it enters or leaves a uprobe. A sample that fell due inside the probe is taken there.
  std::vector<std::uint64_t> probe_edges;
};

// A module in a process.
struct LoadedCode {
  std::string path;
  std::string readable_path;
  std::uint64_t key = 0;      // while it is the same, probes that were placed still hold: an inode, or an image's base
  std::uint64_t version = 0;  // tells the builds at one path apart
};

struct SiteReading {
  std::string skip_reason;
  std::uint64_t calls = 0;
  std::map<std::uint64_t, std::uint64_t> own_callers;    // by return address in the module's terms
  std::map<std::uint64_t, std::uint64_t> other_callers;  // by return address in the process
  std::optional<Latency> latency;
};

// One plan's probes in one process. Destroying it removes them.
class PlacedProbes {
 public:
  virtual ~PlacedProbes() = default;

  // False once the module has been unloaded in a way that takes the probes with it.
  virtual bool is_in_place() { return true; }
  // Removes them, and gives a reading for each of the plan's sites.
  virtual std::vector<SiteReading> take() = 0;
};

// One system's probes. Making one throws Error if the user may not have them.
class Prober {
 public:
  // Called, on any thread, while a held process has just mapped a module. It says whether that one was wanted.
  using OnLoad = std::function<bool(Pid, const LoadedCode&)>;

  virtual ~Prober() = default;

  // For a launched command that has not yet begun. It uses only means that the system undoes when prof dies.
  virtual void hold_at_loads(Pid pid, OnLoad on_load) = 0;
  virtual void release() = 0;

  virtual std::vector<LoadedCode> loaded(Pid pid) = 0;
  // The plan must outlive the result. Throws Error if no probe can be placed.
  virtual std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) = 0;

  // As in CallCounts.
  virtual std::uint64_t cost_ns() const = 0;
  virtual std::uint64_t bias_ns() const { return 0; }
};

}  // namespace prof
