#include "core/calls/patching/patcher.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/calls/patching/stubs.h"

namespace prof {
namespace {

class SoleThreadScope {
 public:
  SoleThreadScope(TargetMemory& target, const std::optional<HeldThread>& thread) : target_(target) {
    target.stop_only(thread);
  }
  SoleThreadScope(const SoleThreadScope&) = delete;
  ~SoleThreadScope() { target_.stop_only(std::nullopt); }

 private:
  TargetMemory& target_;
};

}  // namespace

// The stubs and tables of one module in the process that they were made for.
struct Patcher::Counters {
  Pid pid;
  const ProbePlan& plan;
  std::unique_ptr<TargetMemory> target;
  std::unique_ptr<SharedMemory> memory;
  CallTables tables;
  std::optional<Stubs> stubs;
  LoadedCode load;                         // the latest
  std::vector<std::string> hook_failures;  // likewise, by hook

  bool is_used_by_forks() const { return memory->users() > (stubs->is_mapped_in(*target) ? 1 : 0); }
};

// A module's hooks in one process.
class Patcher::Patches final : public PlacedProbes {
 public:
  // `fork` is the process, if it is not the counters' own.
  Patches(std::shared_ptr<Counters> counters, TickClock& clock, std::unique_ptr<TargetMemory> fork = nullptr)
      : counters_(std::move(counters)), clock_(clock), fork_(std::move(fork)) {}
  ~Patches() override { remove(); }

  bool is_in_place() override {
    is_gone_ = is_gone_ || !counters_->stubs->is_hooked(target());
    return !is_gone_;
  }
  bool is_used_by_forks() override { return !fork_ && counters_->is_used_by_forks(); }
  std::optional<std::uint64_t> inheritable_code() const override {
    return fork_ ? std::nullopt : std::optional(counters_->stubs->range().start);
  }
  void drain() override { counters_->tables.drain(clock_); }

  void remove() override {
    try {
      if (!std::exchange(is_gone_, true)) counters_->stubs->unhook(target());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the jumps stay and keep working, as when prof is killed
    }
  }

  std::vector<SiteReading> take() override {
    remove();
    const ProbePlan& plan = counters_->plan;
    std::vector<SiteReading> readings = counters_->tables.take(clock_, plan.code, counters_->stubs->load_bias());
    for (std::size_t index = 0; index < readings.size(); ++index) {
      if (const auto* site = std::get_if<PatchSite>(&plan.sites[index].probe))
        readings[index].skip_reason = counters_->hook_failures[site->hook];
    }
    return readings;
  }

 private:
  TargetMemory& target() { return fork_ ? *fork_ : *counters_->target; }

  std::shared_ptr<Counters> counters_;
  TickClock& clock_;
  std::unique_ptr<TargetMemory> fork_;
  bool is_gone_ = false;  // the same jumps may be there again, for a later load
};

Patcher::Patcher(System system, TickClock clock, StubCosts costs, bool times_calls, TimeSource& time)
    : system_(std::move(system)), clock_(clock), costs_(costs), times_calls_(times_calls), time_(time) {}

Patcher::~Patcher() = default;

std::uint64_t Patcher::cost_ns() const { return std::llround(costs_.call_ns); }
std::uint64_t Patcher::bias_ns() const { return std::llround(costs_.bias_ns); }

std::unique_ptr<PlacedProbes> Patcher::place(Pid pid, const LoadedCode& code, const ProbePlan& plan) {
  if (plan.hooks.empty()) return std::make_unique<NoProbes>(plan);
  const std::uint64_t load_bias = plan.load_bias(code.base);
  std::shared_ptr<Counters> counters = reuse(pid, plan, load_bias);
  if (!counters) counters = counters_.emplace_back(make_counters(pid, code, plan));
  const SoleThreadScope sole_thread(*counters->target, code.loader);
  system_.on_stubs_mapped(pid, counters->stubs->range());
  counters->load = code;
  counters->tables.forget_open_calls();
  counters->hook_failures = counters->stubs->hook(*counters->target, time_);
  return std::make_unique<Patches>(counters, clock_);
}

std::shared_ptr<Patcher::Counters> Patcher::reuse(Pid pid, const ProbePlan& plan, std::uint64_t load_bias) {
  for (const std::shared_ptr<Counters>& counters : counters_) {
    if (counters->pid != pid || &counters->plan != &plan || !counters->stubs->is_mapped_in(*counters->target)) continue;
    if (counters->stubs->load_bias() == load_bias) return counters;
    // A second copy of the module may still be using them.
    const bool is_idle = counters.use_count() == 1 && !counters->is_used_by_forks();
    if (is_idle && counters->stubs->move_module(load_bias)) return counters;
  }
  return nullptr;
}

std::shared_ptr<Patcher::Counters> Patcher::make_counters(Pid pid, const LoadedCode& code, const ProbePlan& plan) {
  std::unique_ptr<TargetMemory> target = system_.open(pid);
  target->stop_only(code.loader);
  stubs::Settings settings = basic_settings(clock_, target->thread_id_place());
  settings.owner_pid = number(system_.own_pid);
  settings.owner_birth = static_cast<std::uint32_t>(target->birth_of(system_.own_pid).value_or(0));
  settings.load_bias = plan.load_bias(code.base);
  // A timed call has two probes.
  settings.probe_cost_ticks = std::llround(costs_.call_ns / 2 / clock_.ns_per_tick());

  const CallTables::Shape shape{plan.sites.size(), times_calls_, system_.cpus};
  std::unique_ptr<SharedMemory> memory = target->share(shape.size());
  CallTables tables(shape, memory->data());
  tables.describe(settings, memory->address_in_target());
  auto counters = std::make_shared<Counters>(Counters{pid, plan, std::move(target), std::move(memory), tables});
  counters->stubs.emplace(*counters->target, plan.hooks, settings);
  return counters;
}

std::unique_ptr<PlacedProbes> Patcher::adopt(Pid pid, const LoadedCode& code) {
  for (const std::shared_ptr<Counters>& counters : counters_) {
    const bool is_same_load = counters->load.base == code.base && counters->load.version == code.version;
    if (counters->pid == pid || !is_same_load || !counters->is_used_by_forks()) continue;
    std::unique_ptr<TargetMemory> fork = system_.open(pid);
    if (counters->stubs->is_mapped_in(*fork) && counters->stubs->is_hooked(*fork))
      return std::make_unique<Patches>(counters, clock_, std::move(fork));
  }
  return nullptr;
}

void Patcher::forget_ended() {
  std::erase_if(counters_, [](const std::shared_ptr<Counters>& counters) {
    return counters.use_count() == 1 && !counters->stubs->is_mapped_in(*counters->target);
  });
}

}  // namespace prof
