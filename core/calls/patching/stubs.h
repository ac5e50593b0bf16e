#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/calls/patching/allocate_near.h"
#include "core/calls/patching/code_changes.h"
#include "core/calls/patching/hook.h"
#include "core/calls/patching/stub_layout.h"

namespace prof {

// The stubs of some hooks, in a process near their module. They need nothing of prof and are never freed. So the
// process runs on if prof dies, and a thread can still be in a stub after the hooks have been taken out.
//
// A forked child has them too, so each method is told which process to work on.
class Stubs {
 public:
  // The hooks must be in ascending order, must not be empty, and must outlive this. No jump is written yet.
  // Throws Error if the process allows no new code, or has no room for it.
  Stubs(TargetMemory& target, std::span<const Hook> hooks, const stubs::Settings& settings);

  AddressRange range() const { return AddressRange::sized(code_.address, size_); }
  std::uint64_t load_bias() const { return settings_.load_bias; }
  // False in a process that has ended or begun another program.
  bool is_mapped_in(TargetMemory& target) const;

  // Rewrites them for the module's next load, at another address. False if that is out of their reach.
  bool move_module(std::uint64_t load_bias);

  // Writes the jumps while every thread is stopped. It returns, for each hook, why it was left out; empty if it is in.
  // Throws Error if the module cannot be written.
  std::vector<std::string> hook(TargetMemory& target, TimeSource& time);
  // Unloading takes all the jumps away together, so this looks at one.
  bool is_hooked(TargetMemory& target) const;
  // Whoever has written over a jump since, such as a debugger, owns those bytes now, and they are left.
  void unhook(TargetMemory& target) const;

 private:
  AddressRange module_range(std::uint64_t load_bias) const;
  bool fill();
  std::vector<std::string> read_hooked_code(TargetMemory& target) const;
  static bool is_in_the_way(const StoppedThreads& threads, const CodeChange& jump);
  void restore(TargetMemory& target, const StoppedThreads& threads) const;
  std::vector<std::string> write_hooks(TargetMemory& target, const StoppedThreads& threads);

  std::span<const Hook> hooks_;
  stubs::Settings settings_;
  std::size_t size_;
  NearCode code_;
  std::vector<CodeChange> jumps_;       // by hook
  std::vector<std::string> originals_;  // likewise, as they are in the loaded module
  std::optional<std::size_t> witness_;  // a hook that went in
};

}  // namespace prof
