#include "core/query/health.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/base/text/duration.h"
#include "core/base/text/function_name.h"
#include "core/query/call_counts.h"
#include "core/query/coverage.h"
#include "core/query/events.h"
#include "core/query/library_code.h"
#include "core/query/module_owner.h"

namespace prof {
namespace {

constexpr double real_share = 0.02;
constexpr std::size_t most_caveats = 3;

}  // namespace

double achieved_rate_hz(const Selection& selection) {
  const Cost& whole = selection.whole_recording();
  return selection.quantity().is_time() && whole.sampled_seconds() > 0
             ? static_cast<double>(whole.samples) / whole.sampled_seconds()
             : 0;
}

std::vector<ModuleShare> module_shares(const Profile& profile) {
  Table<StackId, Nanoseconds> by_stack(profile.stacks.size());
  Nanoseconds all{};
  for (const Sample& sample : profile.samples) {
    const Nanoseconds time = time_in(profile, sample);
    by_stack[sample.stack] += time;
    all += time;
  }
  std::vector<ModuleShare> shares;
  for (const ModuleId id : profile.modules.ids()) shares.push_back({id});
  Table<ModuleId, StackId> counted(profile.modules.size());
  for (const StackId leaf : profile.stacks.ids()) {
    if (by_stack[leaf] == Nanoseconds{}) continue;
    for (StackId stack = leaf; !is_root(stack); stack = profile.stacks[stack].caller) {
      const ModuleId module = profile.frames[profile.stacks[stack].frame].module;
      if (stack == leaf) shares[number(module)].share += share(by_stack[leaf], all);
      if (std::exchange(counted[module], leaf) != leaf)
        shares[number(module)].share_on_stack += share(by_stack[leaf], all);
    }
  }
  std::ranges::stable_sort(shares, std::greater(),
                           [](const ModuleShare& module) { return std::pair(module.share, module.share_on_stack); });
  return shares;
}

SymbolStatus status_of(const Profile& profile, ModuleId module) {
  const auto symbols = profile.symbols.find(module);
  return symbols == profile.symbols.end() ? SymbolStatus::Missing : symbols->second.status;
}

std::string_view status_name(SymbolStatus status) {
  constexpr std::array names{"full", "names-only", "mismatch", "exports-only", "missing"};
  return names[number(status)];
}

namespace {

// Each module's amount is a time, or the value of a Cost.
template <class Amount>
std::optional<std::string> warning_by_share(const Profile& profile, const std::map<ModuleId, Amount>& amounts) {
  Amount all{};
  for (const auto& entry : amounts) all += entry.second;
  std::vector<ModuleShare> modules;
  modules.reserve(amounts.size());
  for (const auto& [module, amount] : amounts) modules.push_back({module, share(amount, all)});
  // The user's own come first.
  std::ranges::stable_sort(modules, {}, [&](const ModuleShare& entry) {
    return std::pair(!is_users_own(profile.modules[entry.module], profile.info), -entry.share);
  });
  std::vector<std::string> lacks;
  for (const ModuleShare& entry : modules) {
    const Module& module = profile.modules[entry.module];
    const SymbolStatus status = status_of(profile, entry.module);
    const bool needs_lines = module.has_binary() && is_users_own(module, profile.info);
    if (entry.share < real_share || status == SymbolStatus::Full || (status == SymbolStatus::NamesOnly && !needs_lines))
      continue;
    if (!module.can_have_names() || module.path == "[vdso]") continue;
    constexpr std::array what{"", "has names but no lines", "has only another build's debug file",
                              "has names only for its exports", "has no names"};
    const bool is_jit = module.kind() == ModuleKind::Jit;
    lacks.push_back(fmt::format(
        "{} {}", module.name(),
        is_jit ? "has no names, which its runtime can give (node --perf-basic-prof, DOTNET_PerfMapEnabled=1)"
               : what[number(status)]));
  }
  if (lacks.empty()) return std::nullopt;
  constexpr std::size_t most = 2;
  const std::string more = lacks.size() > most ? fmt::format(", and {} more lack symbols", lacks.size() - most) : "";
  lacks.resize(std::min(lacks.size(), most));
  return fmt::format("{}{}", fmt::join(lacks, ", "), more);
}

}  // namespace

std::optional<std::string> symbol_warning(const Profile& profile, const std::map<ModuleId, Nanoseconds>& times) {
  return warning_by_share(profile, times);
}

std::optional<std::string> symbol_warning(const Selection& selection) {
  const Profile& profile = selection.profile();
  std::map<ModuleId, std::int64_t> values;
  for (const StackTotal& stack_total : selection.stack_totals()) {
    for (StackId stack = stack_total.stack; !is_root(stack); stack = profile.stacks[stack].caller) {
      const ModuleId module = profile.frames[profile.stacks[stack].frame].module;
      if (!selection.shows(module)) continue;
      values[module] += stack_total.cost.value;
      break;
    }
  }
  return warning_by_share(profile, values);
}

std::optional<std::string> library_code_note(const Selection& selection) {
  constexpr double notable_share = 0.4;
  if (!selection.filter().keeps_library_code) return std::nullopt;
  const Profile& profile = selection.profile();
  const Table<PlaceId, bool> is_library = library_places(selection.functions());
  Table<ModuleId, bool> is_own;
  for (const Module& module : profile.modules) is_own.add(is_users_own(module, profile.info));
  // Whether the innermost frame that is shown ends in library code. A caller's ID is always the lower.
  Table<StackId, bool> ends_in_library(profile.stacks.size());
  for (const StackId id : profile.stacks.ids()) {
    if (is_root(id)) continue;
    const Stack& stack = profile.stacks[id];
    const ModuleId module = profile.frames[stack.frame].module;
    ends_in_library[id] = selection.shows(module)
                              ? is_own[module] && is_library[selection.places_of(stack.frame).back()]
                              : ends_in_library[stack.caller];
  }
  std::int64_t in_library = 0;
  for (const StackTotal& stack_total : selection.stack_totals())
    in_library += ends_in_library[stack_total.stack] ? stack_total.cost.value : 0;
  const double part = share(in_library, selection.total().value);
  if (part < notable_share) return std::nullopt;
  return fmt::format(
      "{:.0f}% of this is in code from system and standard-library headers; --just-my-code charges it to your own "
      "lines",
      100 * part);
}

namespace {

std::vector<std::string> slower_than_notes(const Selection& selection) {
  const std::optional<CallSpans>& spans = selection.call_spans();
  const std::optional<Nanoseconds> threshold = selection.filter().slower_than;
  if (!spans || !threshold) return {};
  const SlowCalls& slow = selection.slow_calls();
  std::uint64_t timed = 0;
  std::uint64_t untimed = 0;
  for (const TimedFunction& function : slow.functions) {
    timed += function.timed_calls;
    untimed += function.untimed_calls;
  }
  std::vector<std::string> notes;
  if (slow.functions.front().longest <= *threshold) {
    notes.push_back(fmt::format("none of the {} timed calls took longer than {}; the longest took {}", timed,
                                duration_text(*threshold), duration_text(rounded_up(slow.functions.front().longest))));
  } else {
    notes.push_back(fmt::format("this is of {} of the {} timed calls, which lasted {:.3f} s", slow.calls.size(), timed,
                                spans->seconds()));
    if (!slow.calls.empty() && selection.stack_totals().empty())
      notes.back() += "; they have no sample: record with a higher -F, or with --wall if they wait";
  }
  if (!selection.profile().calls.is_from_first_call)
    notes.emplace_back("the probes were not in place for all of the recording, so slow calls may have been missed");
  if (untimed > 0)
    notes.push_back(fmt::format("calls that were not timed are left out, and may have been slow too: {}", untimed));
  if (!slow.untimed.empty()) {
    const SlowCalls::Untimed& first = slow.untimed.front();
    notes.push_back(fmt::format(
        "{}{} is left out, as it was not timed: {}", base_name(selection.functions()[first.function].name),
        slow.untimed.size() > 1 ? fmt::format(", like {} more,", slow.untimed.size() - 1) : "", first.reason));
  }
  return notes;
}

}  // namespace

std::vector<std::string> filter_notes(const Selection& selection) {
  std::vector<std::string> notes = slower_than_notes(selection);
  if (const std::optional<MetricId> event = selection.resolved().event) {
    const Cost& whole = selection.whole_recording();
    std::ranges::move(event_notes(selection.profile(), {*event, whole.samples, whole.value}),
                      std::back_inserter(notes));
  }
  return notes;
}

std::vector<std::string> health_notes(const Selection& selection) {
  const Profile& profile = selection.profile();
  std::vector<std::string> notes = filter_notes(selection);
  if (std::optional<std::string> note = unseen_note(selection)) notes.push_back(std::move(*note));
  if (profile.totals.lost_samples > 0 && selection.quantity().is_time()) {
    notes.push_back(fmt::format("{} samples were lost, so times are too low; a lower -F would avoid that",
                                profile.totals.lost_samples));
  }
  if (selection.truncated_samples() * 50 > selection.total().samples) {
    notes.push_back(
        fmt::format("{} of {} stacks are cut short of their root, so outer callers' totals are too low; "
                    "`prof report --view summary` says why",
                    selection.truncated_samples(), selection.total().samples));
  }
  if (selection.inferred_samples() * 50 > selection.total().samples) {
    notes.push_back(fmt::format("{} of {} stacks pass through code with no unwind tables; its callers are inferred",
                                selection.inferred_samples(), selection.total().samples));
  }
  if (std::optional<std::string> note = few_samples_note(selection)) notes.push_back(std::move(*note));
  if (std::optional<std::string> note = excess_waiting_note(selection)) notes.push_back(std::move(*note));
  if (!selection.calls().doubt().empty()) notes.push_back(selection.calls().doubt());
  const std::vector<std::string>& caveats = profile.totals.caveats;
  std::copy_n(caveats.begin(), std::min(caveats.size(), most_caveats), std::back_inserter(notes));
  if (caveats.size() > most_caveats) notes.emplace_back("`prof report --view summary` has more such notes");
  if (const double rate = achieved_rate_hz(selection);
      rate > 0 && rate < 0.9 * profile.info.rate_hz && !selection.filter().measure) {
    notes.push_back(
        fmt::format("the rate achieved was {:.0f} Hz, not {}; the seconds allow for that", rate, profile.info.rate_hz));
  }
  return notes;
}

}  // namespace prof
