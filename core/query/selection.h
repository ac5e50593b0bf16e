#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/profile/unseen.h"
#include "core/query/call_spans.h"
#include "core/query/cost.h"
#include "core/query/count_coverage.h"
#include "core/query/filter.h"
#include "core/query/functions.h"
#include "core/query/quantity.h"
#include "core/query/slow_calls.h"

namespace prof {

class MeasuredCalls;

// One function on a stack, inlined or not.
struct Step {
  FunctionId function{};
  PlaceId place{};
  FrameId frame{};
};

// A stack as the filters show it.
struct Path {
  bool is_truncated = false;
  bool is_external = false;  // the innermost frame is hidden, so the time is the last step's External
  std::vector<Step> steps;   // outermost first; never empty
  // For External time, what it was spent in: the function that the last step called and then, if that went on into
  // another module, the entry to the innermost one, or the kind of entry if that is the kernel. Excluded modules are
  // left out.
  std::vector<Step> callees;
};

// Whether a path needs every level of a deep recursion. See short_recursions.h for what remains otherwise.
enum class Recursion { Whole, WithoutRepeats, WithoutKnownCalls };

// All the kept samples of one stack on one thread.
struct StackTotal {
  ThreadId thread{};
  StackId stack{};
  std::uint32_t cut_after = 0;  // unless 0, only this many inner frames count
  Cost cost;

  // For a frame that has so many others inside it.
  bool counts(std::uint32_t depth) const { return cut_after == 0 || depth < cut_after; }
};

// The samples that a filter keeps, added up by thread and stack. Every view and export reads one of these.
// The profile must outlive it.
class Selection {
 public:
  // Throws Error if a filter matches nothing, or if together they keep no sample. In a recording with events, a sample
  // of any metric will do: that some code takes no page faults is a result.
  Selection(const Profile& profile, Filter filter);
  ~Selection();

  const Profile& profile() const { return profile_; }
  const Functions& functions() const { return functions_; }
  const Filter& filter() const { return filter_; }
  const ResolvedFilter& resolved() const { return resolved_; }
  // What each Cost::value is an amount of.
  const Quantity& quantity() const { return quantity_; }
  const std::vector<StackTotal>& stack_totals() const { return stack_totals_; }
  // These two are worked out when they are first asked for.
  const MeasuredCalls& calls() const;
  const SlowCalls& slow_calls() const;
  // With --slower-than, where those calls lie.
  const std::optional<CallSpans>& call_spans() const { return call_spans_; }

  const Cost& total() const { return total_; }
  const Cost& whole_recording() const { return whole_; }
  std::uint64_t truncated_samples() const;
  // Those samples by reason, the commonest first.
  std::vector<std::pair<CutReason, std::uint64_t>> cut_reasons() const;
  std::uint64_t joined_samples() const { return joined_samples_; }
  // Those with a caller that no unwind table gave.
  std::uint64_t inferred_samples() const { return inferred_samples_; }
  // These two are of the chosen threads and times, whatever code is chosen: it is not known what code they were in.
  const std::map<UnseenCause, Nanoseconds>& unseen() const { return unseen_; }
  // Nothing if it was not measured, with --event, and with --slower-than, as it is not known finely enough.
  std::optional<Nanoseconds> ready() const;
  // All the running time of those threads and times, sampled or not.
  Nanoseconds cpu_time() const { return cpu_time_; }

  // Whether it is an entry for time that no sample saw.
  bool is_unseen(const Sample& sample) const;
  bool shows(ModuleId module) const {
    return (resolved_.chosen_modules[module] || !hides_other_modules()) && !resolved_.excluded_modules[module];
  }
  bool hides_other_modules() const { return !filter_.modules.empty() && filter_.callers_of.empty(); }
  bool hides_frames() const { return hides_other_modules() || !filter_.excluded_modules.empty(); }
  // Whether --just-my-code charges it to the user's nearest line, wherever the stack has one in that module.
  bool hides(PlaceId place) const { return !library_places_.empty() && library_places_[place]; }
  // Whether a function has a row of its own, by its module and by --just-my-code.
  bool shows(FunctionId function) const;
  // Whether views show waiting time beside running time.
  bool has_waiting() const { return profile_.info.covers_waiting && !filter_.measure && quantity_.is_time(); }
  // The names of the modules that --module chose; none without it. Builds that share a name count once.
  std::set<std::string_view> chosen_module_names() const;
  // The same for people, as "a.so, b.so".
  std::string module_names() const;

  // As Functions::places_of, but without the inlined ones if the filter charges them to their host.
  std::span<const PlaceId> places_of(FrameId frame) const {
    const std::span<const PlaceId> places = functions_.places_of(frame);
    return filter_.keeps_inlined ? places : places.first(1);
  }
  void expand(const StackTotal& stack_total, Recursion recursion, Path& path) const;

  // Calls visit(stack_total, path) for each StackTotal.
  template <class Visit>
  void for_each_path(Recursion recursion, const Visit& visit) const {
    Path path;
    for (const StackTotal& stack_total : stack_totals_) {
      expand(stack_total, recursion, path);
      visit(stack_total, path);
    }
  }

  // The sample alone as a StackTotal, if it is kept. A wait is clipped to the chosen times and calls.
  std::optional<StackTotal> total_of(const Sample& sample) const;

 private:
  const Table<StackId, StackId>& shortcuts(Recursion recursion) const;
  void drop_library_steps(std::vector<Step>& steps) const;
  void find_named_kernel_kinds();
  // Whether the stack's time is of a kind in the kernel that is among these functions.
  bool has_kernel_kind(StackId stack, const Table<FunctionId, bool>& kinds) const;
  bool passes(StackId stack, std::uint32_t cut_after) const;
  bool keeps_sample_of_any_metric() const;
  std::optional<Cost> cost_of(const Sample& sample) const;
  bool is_in_range(Nanoseconds time) const;
  Nanoseconds chosen_part(const Sample& wait) const;
  void add_cpu_time(const Sample& sample);

  const Profile& profile_;
  Functions functions_;
  Filter filter_;
  ResolvedFilter resolved_;
  Quantity quantity_;
  std::optional<CountCoverage> coverage_;  // if the filter needs it
  std::optional<CallSpans> call_spans_;    // likewise
  mutable std::unique_ptr<MeasuredCalls> calls_;
  mutable std::optional<SlowCalls> slow_calls_;

  Table<PlaceId, bool> library_places_;  // empty without --just-my-code

  // Bits that say what a frame is, and what a stack has anywhere.
  Table<FrameId, std::uint8_t> frame_marks_;
  Table<StackId, std::uint8_t> stack_marks_;
  std::uint8_t needed_marks_ = 0;
  // Empty unless a filter names a kind of time in the kernel. Null for a stack that does not end in the kernel.
  Table<StackId, const Functions::KernelStandIn*> kernel_kinds_;
  mutable std::map<Recursion, Table<StackId, StackId>> shortcuts_;

  std::vector<StackTotal> stack_totals_;
  Cost total_;
  Cost whole_;
  std::map<UnseenCause, Nanoseconds> unseen_;
  Nanoseconds cpu_time_{};
  std::map<CutReason, std::uint64_t> cut_reasons_;
  std::uint64_t joined_samples_ = 0;
  std::uint64_t inferred_samples_ = 0;
};

}  // namespace prof
