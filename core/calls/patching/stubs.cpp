#include "core/calls/patching/stubs.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "core/base/byte_reader.h"
#include "core/base/error.h"
#include "core/calls/patching/abandoned_hooks.h"
#include "core/calls/patching/stopped_threads.h"
#include "core/calls/patching/stub_linker.h"

namespace prof {
namespace {

// A thread that is running leaves a hook's bytes at once, but one that was preempted there needs a CPU first. After
// this many tries that hook is given up, and the others are written.
constexpr int most_retries = 20;
constexpr std::chrono::milliseconds retry_pause{2};

Error write_error(const TargetMemory& target, const std::string& what) {
  return Error("cannot write " + what + " in the target: " + target.last_failure(),
               "it may forbid changes to its code, or security software may protect it");
}

}  // namespace

Stubs::Stubs(TargetMemory& target, std::span<const Hook> hooks, const stubs::Settings& settings)
    : hooks_(hooks), settings_(settings), size_(link_stubs(hooks, settings, 0).bytes.size()) {
  std::random_device random;
  settings_.token = std::uint64_t{random()} << 32 | random();
  std::optional<NearCode> code = allocate_near(target, module_range(settings.load_bias), size_);
  if (!code) throw Error("the target has no free memory within 1 GB of the module", "a jump reaches no further");
  code_ = std::move(*code);
  if (!fill()) throw write_error(target, "stubs");
}

AddressRange Stubs::module_range(std::uint64_t load_bias) const {
  return {load_bias + hooks_.front().address, load_bias + hooks_.back().address + hooks_.back().original.size()};
}

bool Stubs::fill() {
  const LinkedStubs linked = link_stubs(hooks_, settings_, code_.address);
  jumps_.clear();
  originals_.clear();
  for (const Hook& hook : hooks_) {
    const std::uint64_t address = settings_.load_bias + hook.address;
    originals_.push_back(loaded_original(hook, settings_.load_bias));
    jumps_.push_back(
        {address, jump_bytes(hook, address, linked.addresses[jumps_.size()]), hook.island_entry.has_value()});
  }
  return code_.memory->fill(linked.bytes);
}

bool Stubs::is_mapped_in(TargetMemory& target) const {
  const auto token = target.read(code_.address + offsetof(stubs::Settings, token), sizeof settings_.token);
  return token && ByteReader(*token).fixed<std::uint64_t>() == settings_.token;
}

bool Stubs::move_module(std::uint64_t load_bias) {
  if (!is_near(range(), module_range(load_bias))) return false;
  settings_.load_bias = load_bias;
  return fill();
}

std::vector<std::string> Stubs::read_hooked_code(TargetMemory& target) const {
  std::vector<AddressRange> places;
  places.reserve(hooks_.size());
  for (const Hook& hook : hooks_)
    places.push_back(AddressRange::sized(settings_.load_bias + hook.address, hook.original.size()));
  return read_each(target, places);
}

// It would resume in the middle of the jump. One at the jump's own address is safe.
bool Stubs::is_in_the_way(const StoppedThreads& threads, const CodeChange& jump) {
  return threads.is_any_in({jump.address + 1, jump.address + jump.bytes.size()});
}

std::vector<std::string> Stubs::hook(TargetMemory& target, TimeSource& time) {
  for (int retries = 0;; ++retries, time.sleep_until(time.now() + retry_pause)) {
    const StoppedThreads threads = stop_all_threads(target, module_range(settings_.load_bias));
    const auto is_blocked = [&](const CodeChange& jump) { return is_in_the_way(threads, jump); };
    if (retries == most_retries || std::ranges::none_of(jumps_, is_blocked)) return write_hooks(target, threads);
  }
}

std::vector<std::string> Stubs::write_hooks(TargetMemory& target, const StoppedThreads& threads) {
  std::vector<std::string> present = read_hooked_code(target);
  // Each look costs several reads, and a module that a live prof has hooked differs everywhere.
  int looks_left = 8;
  std::optional<StubBlock> of_live_prof;
  for (std::size_t index = 0; index < hooks_.size() && looks_left > 0; ++index) {
    if (present[index] == originals_[index]) continue;
    --looks_left;
    const std::optional<StubBlock> block = find_stub_block(target, jumps_[index].address, present[index]);
    if (!block) continue;
    if (is_abandoned(target, *block)) {
      if (remove_hooks(target, threads, *block)) present = read_hooked_code(target);
    } else if (block->settings.owner_pid != settings_.owner_pid) {
      of_live_prof = block;
    }
  }

  const bool has_shadow_stack = target.has_shadow_stack();
  std::vector<std::string> reasons(hooks_.size());
  for (std::size_t index = 0; index < hooks_.size(); ++index) {
    const bool is_own_island = jumps_[index].is_island && present[index].starts_with(jumps_[index].bytes);
    if (hooks_[index].emulates_call && has_shadow_stack) {
      reasons[index] = "it starts with a call, which a shadow stack does not let be moved";
    } else if (is_in_the_way(threads, jumps_[index])) {
      reasons[index] = "a thread stayed in its first bytes";
    } else if (of_live_prof && of_live_prof->is_target_of(jumps_[index].address, present[index])) {
      reasons[index] = fmt::format("another prof, process {}, has its probes there", of_live_prof->settings.owner_pid);
    } else if (present[index] != originals_[index] && !is_own_island) {
      reasons[index] = "something else has changed it in memory";
    }
  }

  std::vector<CodeChange> changes;
  witness_.reset();
  for (std::size_t index = 0; index < hooks_.size(); ++index) {
    if (const std::optional<std::uint64_t> island = hooks_[index].island; island && reasons[index].empty())
      reasons[index] = reasons[std::ranges::upper_bound(hooks_, *island, {}, &Hook::address) - hooks_.begin() - 1];
    if (!reasons[index].empty()) continue;
    changes.push_back(jumps_[index]);
    if (!jumps_[index].is_island && !hooks_[index].island) witness_ = index;
  }
  if (write_jumps(target, std::move(changes))) return reasons;

  const Error error = write_error(target, "jumps into the module");
  restore(target, threads);
  throw Error(error);
}

bool Stubs::is_hooked(TargetMemory& target) const {
  if (!witness_) return is_mapped_in(target);
  const CodeChange& jump = jumps_[*witness_];
  return target.read(jump.address, jump.bytes.size()) == jump.bytes;
}

// A jump is one instruction, so no thread can be part of the way through it.
void Stubs::unhook(TargetMemory& target) const {
  if (!witness_ || !is_hooked(target)) return;
  restore(target, stop_all_threads(target, module_range(settings_.load_bias)));
}

void Stubs::restore(TargetMemory& target, const StoppedThreads& threads) const {
  const std::vector<std::string> present = read_hooked_code(target);
  std::vector<CodeChange> changes;
  for (std::size_t index = 0; index < hooks_.size(); ++index) {
    const CodeChange& jump = jumps_[index];
    if (present[index].starts_with(jump.bytes))
      changes.push_back({jump.address, originals_[index].substr(0, jump.bytes.size()), jump.is_island});
  }
  write_originals(target, std::move(changes), threads);
}

}  // namespace prof
