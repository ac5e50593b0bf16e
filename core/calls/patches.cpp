#include "core/calls/patches.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/calls/allocate_near.h"
#include "core/calls/counting_stub.h"
#include "core/calls/stopped_threads.h"

namespace prof {
namespace {

// A cache line, so that threads that call different functions do not contend.
constexpr std::size_t counter_room = 64;
// int3, between stubs.
constexpr char filler = '\xcc';

// A thread that is running leaves a function's first bytes at once, but one that was preempted there needs a CPU
// first. After this many tries its function is given up, and the others are patched.
constexpr int most_retries = 20;
constexpr std::chrono::milliseconds retry_pause{2};

}  // namespace

Patches::Patches(std::unique_ptr<TargetMemory> target, const LoadedModule& module, const ProbePlan& plan,
                 TimeSource& time, const OnStubsMapped& on_stubs_mapped)
    : target_(std::move(target)),
      image_(module.image),
      code_(AddressRange::sized(image_.start + plan.code.start, plan.code.size())),
      plan_(plan),
      counters_(target_->share(plan.sites.size() * counter_room)),
      readings_(plan.sites.size()) {
  if (!counters_) fail_to("map counters");
  on_stubs_mapped(write_stubs());
  install(module.may_be_running, time);
}

Patches::~Patches() {
  try {
    restore();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the jumps stay and keep working, as when prof is killed
  }
}

AddressRange Patches::write_stubs() {
  std::string stubs(plan_.sites.size() * stub_room, filler);
  const std::optional<std::uint64_t> start = allocate_near(*target_, image_, stubs.size());
  if (!start) fail_to("allocate memory near the module");

  const bool has_shadow_stack = target_->has_shadow_stack();
  for (std::size_t index = 0; index < plan_.sites.size(); ++index) {
    const auto* site = std::get_if<PatchSite>(&plan_.sites[index].probe);
    if (!site) continue;
    if (site->emulates_call && has_shadow_stack) {
      readings_[index].skip_reason = "it starts with a call, which a shadow stack does not let be moved";
      continue;
    }
    const StubAddresses addresses{.module_base = image_.start,
                                  .stub = *start + index * stub_room,
                                  .counter = counters_->address_in_target() + index * counter_room};
    const std::string stub = counting_stub(*site, addresses);
    stubs.replace(index * stub_room, stub.size(), stub);
    const std::uint64_t entry = image_.start + plan_.sites[index].entry;
    patches_.push_back({index, entry, site->original, patch_jump(entry, addresses.stub)});
  }
  if (!target_->write(*start, stubs) || !target_->make_executable(*start, stubs.size())) fail_to("make code");
  return AddressRange::sized(*start, stubs.size());
}

void Patches::install(bool stops_threads, TimeSource& time) {
  const auto try_once = [&](bool is_last_try) {
    const StoppedThreads threads = stops_threads ? stop_all_threads(*target_) : StoppedThreads();
    const bool is_thread_in_the_way =
        std::ranges::any_of(patches_, [&](const Patch& patch) { return threads.is_any_in(patch.interior()); });
    return (!is_thread_in_the_way || is_last_try) && write_jumps(threads);
  };
  for (int retries = 0; !try_once(retries == most_retries); ++retries) {
    if (retries == most_retries) fail_to("patch the module");
    time.sleep_until(time.now() + retry_pause);
  }
}

// The target stands still meanwhile, and each read or write is a system call. So all the code is changed in one copy.
bool Patches::write_jumps(const StoppedThreads& threads) {
  std::optional<std::string> code = target_->read(code_.start, code_.size());
  if (!code) return false;
  for (const Patch& patch : patches_) {
    const std::size_t offset = patch.entry - code_.start;
    std::string& skip_reason = readings_[patch.site_index].skip_reason;
    if (threads.is_any_in(patch.interior())) {
      skip_reason = "a thread stayed in its first bytes";
    } else if (code->compare(offset, patch.original.size(), patch.original) != 0) {
      skip_reason = "something else has changed it in memory";
    } else {
      code->replace(offset, patch.jump.size(), patch.jump);
    }
  }
  std::erase_if(patches_, [&](const Patch& patch) { return !readings_[patch.site_index].skip_reason.empty(); });
  return target_->write(code_.start, *code);
}

// Unloading takes all the jumps away together, so one of them tells.
bool Patches::is_in_place() {
  return patches_.empty() || target_->read(patches_.front().entry, patch_jump_size) == patches_.front().jump;
}

// A jump is one instruction, so no thread can be part of the way through it.
void Patches::restore() {
  const bool has_jumps = !patches_.empty() && !target_->has_ended() && is_in_place();
  const std::vector<Patch> patches = std::exchange(patches_, {});
  if (!has_jumps) return;

  const StoppedThreads threads = stop_all_threads(*target_);
  std::optional<std::string> code = target_->read(code_.start, code_.size());
  if (!code) return;
  bool is_changed = false;
  for (const Patch& patch : patches) {
    const std::size_t offset = patch.entry - code_.start;
    // Whoever has written over a jump since, such as a debugger or another hook, owns those bytes now.
    if (code->compare(offset, patch_jump_size, patch.jump) != 0) continue;
    code->replace(offset, patch_jump_size, patch.original.substr(0, patch_jump_size));
    is_changed = true;
  }
  if (is_changed) target_->write(code_.start, *code);
}

std::vector<SiteReading> Patches::take() {
  restore();
  for (std::size_t index = 0; index < readings_.size(); ++index)
    readings_[index].calls = counters_->word_at(index * counter_room);
  return readings_;
}

void Patches::fail_to(const char* action) const {
  throw Error(fmt::format("cannot {} in the target: {}", action, target_->last_failure()),
              "it may forbid dynamic code, or security software may protect it");
}

}  // namespace prof
