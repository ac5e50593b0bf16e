#include "core/query/selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/ranked.h"
#include "core/query/call_counts.h"
#include "core/query/events.h"
#include "core/query/library_code.h"
#include "core/query/short_recursions.h"

namespace prof {
namespace {

constexpr std::uint8_t in_module = 1;
constexpr std::uint8_t in_function = 2;
constexpr std::uint8_t truncated = 4;
constexpr std::uint8_t unseen_mark = 8;
constexpr std::uint8_t inferred = 16;
constexpr std::uint8_t in_callee = 32;

// Finds the StackTotal of a sample. Most stacks are seen on one thread only, and those need no hashing.
class StackTotalIndex {
 public:
  StackTotalIndex(std::vector<StackTotal>& stack_totals, std::size_t stacks)
      : stack_totals_(stack_totals), latest_(stacks, none) {}

  void add(const StackTotal& part) {
    std::uint32_t& latest = latest_[part.stack];
    if (latest == none || stack_totals_[latest].thread != part.thread ||
        stack_totals_[latest].cut_after != part.cut_after) {
      if (latest != none) earlier_[key_of(stack_totals_[latest])] = latest;
      const auto known = latest == none ? earlier_.end() : earlier_.find(key_of(part));
      latest = known == earlier_.end() || stack_totals_[known->second].cut_after != part.cut_after
                   ? static_cast<std::uint32_t>(stack_totals_.size())
                   : known->second;
      if (latest == stack_totals_.size()) stack_totals_.push_back({part.thread, part.stack, part.cut_after});
    }
    stack_totals_[latest].cost += part.cost;
  }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  static std::uint64_t key_of(const StackTotal& stack_total) {
    return std::uint64_t{number(stack_total.thread)} << 32 | number(stack_total.stack);
  }

  std::vector<StackTotal>& stack_totals_;
  Table<StackId, std::uint32_t> latest_;
  std::unordered_map<std::uint64_t, std::uint32_t> earlier_;
};

Error empty_selection(const Profile& profile, const Filter& filter) {
  if (filter.measure == Measure::Waiting && !profile.info.covers_waiting) {
    return Error("the recording has no waiting time", "record with --wall");
  }
  const std::string options = filter.text();
  if (options.empty()) return Error("the recording has no samples of that kind", "choose another with --time");
  return Error(fmt::format("no {}sample is left by {}", filter.measure == Measure::Waiting ? "waiting " : "", options),
               fmt::format("filters of different kinds must all hold, and the recording lasts {:.3f} s; `prof report "
                           "--view summary` shows what it has",
                           to_seconds(profile.totals.duration)));
}

}  // namespace

Selection::Selection(const Profile& profile, Filter filter)
    : profile_(profile),
      functions_(profile),
      filter_(std::move(filter)),
      resolved_(resolve(filter_, profile, functions_)),
      quantity_{filter_.event},
      stack_marks_(profile.stacks.size()),
      needed_marks_(filter_.functions.empty() || filter_.slower_than ? in_module : in_module | in_function) {
  if (!filter_.callers_of.empty()) needed_marks_ |= in_callee;
  if (!filter_.keeps_library_code) library_places_ = library_places(functions_);
  if (!filter_.keeps_uncounted) coverage_.emplace(profile);
  if (filter_.slower_than) call_spans_.emplace(profile, slow_calls().calls);
  for (const FrameId frame : profile.frames.ids()) {
    const auto has_any = [&](const Table<FunctionId, bool>& wanted) {
      return std::ranges::any_of(functions_.places_of(frame),
                                 [&](PlaceId place) -> bool { return wanted[functions_[place].function]; });
    };
    const ModuleId module = profile.frames[frame].module;
    frame_marks_.add(static_cast<std::uint8_t>(
        (resolved_.chosen_modules[module] ? in_module : 0) | (has_any(resolved_.functions) ? in_function : 0) |
        (has_any(resolved_.callees) ? in_callee : 0) |
        (profile.modules[module].kind() == ModuleKind::Unseen ? unseen_mark : 0) |
        (profile.frames[frame].has_inferred_caller ? inferred : 0)));
  }
  stack_marks_[truncated_root] = truncated;
  for (const StackId id : profile.stacks.ids()) {
    if (!is_root(id))
      stack_marks_[id] = stack_marks_[profile.stacks[id].caller] | frame_marks_[profile.stacks[id].frame];
  }
  find_named_kernel_kinds();

  StackTotalIndex index(stack_totals_, profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    whole_ += cost_of(sample).value_or(Cost{});
    add_cpu_time(sample);
    const std::optional<StackTotal> kept = total_of(sample);
    if (!kept) continue;
    index.add(*kept);
    total_ += kept->cost;
    if (kept->cost.samples > 0 && (kept->cut_after != 0 || (stack_marks_[sample.stack] & truncated) != 0))
      cut_reasons_[sample.cut_reason] += kept->cost.samples;
    if (sample.joined_after != 0 && filter_.keeps_joins) joined_samples_ += kept->cost.samples;
    if ((stack_marks_[sample.stack] & inferred) != 0) inferred_samples_ += kept->cost.samples;
  }
  // Call counts are worth showing without samples, but not for a time that was never recorded.
  const bool is_unrecorded = (filter_.measure == Measure::Waiting && !profile.info.covers_waiting) ||
                             filter_.from_seconds.value_or(0) > to_seconds(profile.totals.duration);
  if (stack_totals_.empty() && (is_unrecorded || (profile.calls.functions.empty() && !keeps_sample_of_any_metric())))
    throw empty_selection(profile, filter_);
}

bool Selection::keeps_sample_of_any_metric() const {
  return !event_ids(profile_).empty() && std::ranges::any_of(profile_.samples, [&](const Sample& sample) {
    return resolved_.threads[sample.thread] && passes(sample.stack, 0) &&
           (sample.metric == waiting_time || is_in_range(sample.time));
  });
}

Selection::~Selection() = default;

std::vector<std::pair<CutReason, std::uint64_t>> Selection::cut_reasons() const { return ranked(cut_reasons_); }

std::uint64_t Selection::truncated_samples() const {
  std::uint64_t sum = 0;
  for (const auto& [reason, samples] : cut_reasons_) sum += samples;
  return sum;
}

// Empty where each stack's own caller will do.
const Table<StackId, StackId>& Selection::shortcuts(Recursion recursion) const {
  // Skipping a round could change which line of the user's is the nearest.
  if (recursion == Recursion::WithoutKnownCalls && !filter_.keeps_library_code) recursion = Recursion::WithoutRepeats;
  const auto [entry, is_new] = shortcuts_.try_emplace(recursion);
  if (is_new && recursion == Recursion::WithoutRepeats) entry->second = callers_past_repeats(profile_, functions_);
  if (is_new && recursion == Recursion::WithoutKnownCalls)
    entry->second = callers_past_known_calls(profile_, [this](ModuleId module) { return shows(module); });
  return entry->second;
}

const MeasuredCalls& Selection::calls() const {
  if (!calls_) calls_ = std::make_unique<MeasuredCalls>(*this);
  return *calls_;
}

const SlowCalls& Selection::slow_calls() const {
  if (!slow_calls_) slow_calls_ = find_slow_calls(profile_, functions_, filter_, resolved_);
  return *slow_calls_;
}

std::optional<Cost> Selection::cost_of(const Sample& sample) const {
  switch (resolved_.metrics[sample.metric]) {
    case MetricRole::Measured:
      if (sample.metric == running_time && is_unseen(sample))
        return Cost::of_unseen(sample.duration(), profile_.info.period());
      return Cost::of_one_sample(scaled_value(profile_, sample));
    case MetricRole::WaitingBeside:
      return Cost{.waiting_beside = sample.duration()};
    case MetricRole::Dropped:
      break;
  }
  return std::nullopt;
}

std::optional<StackTotal> Selection::total_of(const Sample& sample) const {
  const std::uint32_t cut_after = filter_.keeps_joins ? 0 : sample.joined_after;
  if (!resolved_.threads[sample.thread] || !passes(sample.stack, cut_after)) return std::nullopt;
  if (coverage_ && !coverage_->uncounted_in(sample).empty()) return std::nullopt;
  Sample kept = sample;
  if (sample.metric == waiting_time && (filter_.from_seconds || filter_.to_seconds || call_spans_)) {
    kept.value = chosen_part(sample).count();
    if (kept.value == 0) return std::nullopt;
  } else {
    if (!is_in_range(sample.time)) return std::nullopt;
    // Unseen time is dated by when the clocks were read, which says nothing of the call that it was in.
    if (call_spans_ && (is_unseen(sample) || !call_spans_->contains(sample.thread, sample.time))) return std::nullopt;
  }
  const std::optional<Cost> cost = cost_of(kept);
  return cost ? std::optional(StackTotal{sample.thread, sample.stack, cut_after, *cost}) : std::nullopt;
}

bool Selection::is_in_range(Nanoseconds time) const {
  return (!filter_.from_seconds || to_seconds(time) >= *filter_.from_seconds) &&
         (!filter_.to_seconds || to_seconds(time) < *filter_.to_seconds);
}

Nanoseconds Selection::chosen_part(const Sample& wait) const {
  const auto within_wait = [&](std::optional<double> seconds, Nanoseconds otherwise) {
    if (!seconds) return otherwise;
    if (*seconds >= to_seconds(wait.time)) return wait.time;
    return std::max(std::chrono::round<Nanoseconds>(std::chrono::duration<double>(*seconds)),
                    wait.time - wait.duration());
  };
  const Nanoseconds from = within_wait(filter_.from_seconds, wait.time - wait.duration());
  const Nanoseconds to = within_wait(filter_.to_seconds, wait.time);
  return call_spans_ ? call_spans_->part_of(wait, from, to) : std::max(to - from, Nanoseconds{});
}

bool Selection::is_unseen(const Sample& sample) const { return (stack_marks_[sample.stack] & unseen_mark) != 0; }

void Selection::add_cpu_time(const Sample& sample) {
  if (sample.metric != running_time || !resolved_.threads[sample.thread] || !is_in_range(sample.time)) return;
  cpu_time_ += sample.duration();
  if (!is_unseen(sample)) return;
  const Frame& frame = profile_.frames[profile_.stacks[sample.stack].frame];
  unseen_[static_cast<UnseenCause>(frame.address)] += sample.duration();
}

std::optional<Nanoseconds> Selection::ready() const {
  if (!profile_.info.covers_ready || filter_.slower_than || !quantity_.is_time()) return std::nullopt;
  Nanoseconds sum{};
  for (const ReadyTime& ready : profile_.ready_times) {
    if (resolved_.threads[ready.thread] && is_in_range(ready.time)) sum += ready.length;
  }
  return sum;
}

void Selection::find_named_kernel_kinds() {
  const auto stand_in_of = [&](FrameId frame) {
    const bool is_kernel = profile_.modules[profile_.frames[frame].module].kind() == ModuleKind::Kernel;
    return is_kernel ? &functions_.kernel_stand_in(frame) : nullptr;
  };
  if ((needed_marks_ & (in_function | in_callee)) == 0) return;
  bool is_any_named = false;
  for (const FrameId frame : profile_.frames.ids()) {
    const Functions::KernelStandIn* stand_in = stand_in_of(frame);
    if (!stand_in) continue;
    const FunctionId kind = functions_[stand_in->place].function;
    is_any_named = is_any_named || resolved_.functions[kind] || resolved_.callees[kind];
  }
  if (!is_any_named) return;
  for (const StackId id : profile_.stacks.ids()) {
    const Functions::KernelStandIn* own = is_root(id) ? nullptr : stand_in_of(profile_.stacks[id].frame);
    const Functions::KernelStandIn* outer = own ? kernel_kinds_[profile_.stacks[id].caller] : nullptr;
    kernel_kinds_.add(outer && outer->clue >= own->clue ? outer : own);
  }
}

bool Selection::has_kernel_kind(StackId stack, const Table<FunctionId, bool>& kinds) const {
  return !kernel_kinds_.empty() && kernel_kinds_[stack] && kinds[functions_[kernel_kinds_[stack]->place].function];
}

bool Selection::passes(StackId stack, std::uint32_t cut_after) const {
  std::uint8_t marks = cut_after == 0 ? stack_marks_[stack] : 0;
  if (has_kernel_kind(stack, resolved_.functions)) marks |= in_function;
  if (has_kernel_kind(stack, resolved_.callees)) marks |= in_callee;
  for (; cut_after > 0 && !is_root(stack); --cut_after, stack = profile_.stacks[stack].caller) {
    marks |= frame_marks_[profile_.stacks[stack].frame];
  }
  return (marks & needed_marks_) == needed_marks_;
}

void Selection::expand(const StackTotal& stack_total, Recursion recursion, Path& path) const {
  path.steps.clear();
  path.callees.clear();
  path.is_external = false;
  const auto step_at = [&](PlaceId place, FrameId frame) { return Step{functions_[place].function, place, frame}; };

  // The walk is from the innermost frame outward, so each run of a hidden module ends at its entry.
  std::optional<ModuleId> last_callee_module;
  KernelEntry::Clue best_clue{};
  const Table<StackId, StackId>& callers = shortcuts(stack_total.cut_after == 0 ? recursion : Recursion::Whole);
  StackId stack = stack_total.stack;
  // For the tree of a kind's callers, it stands in for the kernel's frames.
  const bool folds_kernel = has_kernel_kind(stack, resolved_.callees);
  if (folds_kernel) path.steps.push_back(step_at(kernel_kinds_[stack]->place, profile_.stacks[stack].frame));
  for (std::uint32_t depth = 0; !is_root(stack) && stack_total.counts(depth); ++depth) {
    const FrameId frame = profile_.stacks[stack].frame;
    stack = callers.empty() ? profile_.stacks[stack].caller : callers[stack];
    const ModuleId module = profile_.frames[frame].module;
    if (folds_kernel && profile_.modules[module].kind() == ModuleKind::Kernel) continue;
    const std::span<const PlaceId> places = places_of(frame);
    if (shows(module)) {
      for (std::size_t index = places.size(); index-- > 0;) path.steps.push_back(step_at(places[index], frame));
    } else if (path.steps.empty()) {
      path.is_external = true;
      if (resolved_.excluded_modules[module]) continue;
      // The kernel and its modules count as one, and their frames are the innermost.
      if (profile_.modules[module].kind() == ModuleKind::Kernel) {
        const Functions::KernelStandIn& stand_in = functions_.kernel_stand_in(frame);
        if (stand_in.clue >= best_clue) path.callees.assign(1, step_at(stand_in.place, frame));
        best_clue = std::max(best_clue, stand_in.clue);
        continue;
      }
      if (path.callees.size() < 2 && last_callee_module != module) path.callees.emplace_back();
      last_callee_module = module;
      path.callees.back() = step_at(places.front(), frame);
    }
  }
  if (path.steps.empty())
    path.steps.push_back(step_at(functions_.excluded(), profile_.stacks[stack_total.stack].frame));
  if (path.callees.size() == 2 && path.callees[0].function == path.callees[1].function) path.callees.pop_back();
  path.is_truncated = stack != whole_root;
  std::ranges::reverse(path.steps);
  std::ranges::reverse(path.callees);
  if (!filter_.keeps_library_code) drop_library_steps(path.steps);
}

// Time never moves to another module. So a run of steps in one module that has nothing of the user's keeps its entry.
void Selection::drop_library_steps(std::vector<Step>& steps) const {
  const auto is_library = [&](const Step& step) { return hides(step.place); };
  auto kept = steps.begin();
  for (auto run = steps.begin(); run != steps.end();) {
    const std::optional<ModuleId> module = functions_[run->function].module;
    const auto end =
        std::find_if(run, steps.end(), [&](const Step& step) { return functions_[step.function].module != module; });
    if (std::all_of(run, end, is_library)) *kept++ = *std::exchange(run, end);
    for (; run != end; ++run) {
      if (!is_library(*run)) *kept++ = *run;
    }
  }
  steps.erase(kept, steps.end());
}

bool Selection::shows(FunctionId function) const {
  const Function& shown = functions_[function];
  return shown.module && shows(*shown.module) && (filter_.keeps_library_code || !is_library_function(shown));
}

std::set<std::string_view> Selection::chosen_module_names() const {
  std::set<std::string_view> names;
  for (const ModuleId id : profile_.modules.ids()) {
    if (!filter_.modules.empty() && resolved_.chosen_modules[id]) names.insert(profile_.modules[id].name());
  }
  return names;
}

std::string Selection::module_names() const {
  constexpr std::size_t most = 4;  // a Python package can have dozens
  const std::set<std::string_view> names = chosen_module_names();
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", *names.begin(), names.size() - 1);
}

}  // namespace prof
