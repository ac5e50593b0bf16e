#include "core/record/descendants.h"

#include <fmt/core.h>

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// On Windows a search lists every process of the machine, and it shares a thread with the sampler.
constexpr Chore::Pace search_pace{.shortest = 100ms, .max_share = 0.01};
constexpr Nanoseconds least_notable_time = 20ms;

}  // namespace

Descendants::Descendants(std::vector<Pid> roots, const LaunchedCommand* command, Policy policy, ListDescendants list,
                         TargetTracker& tracker, EventQueue& events, const TimeSource& time)
    : roots_(std::move(roots)),
      command_(command),
      policy_(policy),
      list_(std::move(list)),
      tracker_(tracker),
      events_(events),
      time_(time),
      searching_(search_pace),
      retries_(
          time, [this](Pid pid) { tracker_.attach(pid); },
          [this](Pid /*pid*/, const Error& error, bool is_final) {
            if (is_final && error.kind() != ErrorKind::NoSuchProcess)
              note(std::string("a child is not sampled: ") + error.what(), Noted::Kind::Caveat);
          }) {}

void Descendants::look() {
  const TimePoint start = time_.now();
  if (!searching_.is_due(start)) return;
  retries_.retry();
  search();
  searching_.done(start, time_.now());
}

void Descendants::search() {
  const bool is_first = !std::exchange(has_searched_, true);
  // Where new children are found, only those that were left out at the start can have more that are.
  const bool has_nothing_to_find = command_ || (!is_first && (policy_ == Policy::Include || unrecorded_.empty()));
  if (tracker_.finds_new_children() && has_nothing_to_find) return;
  for (const Pid root : roots_) {
    for (const Descendant& descendant : list_(root)) consider(descendant, is_first);
  }
}

void Descendants::consider(const Descendant& descendant, bool is_first_search) {
  if (tracker_.is_attached(descendant.pid) || (command_ && command_->announces(descendant.pid))) return;
  // All the time of a later child counts, unless it may be one that the tracker is about to find.
  const bool counts_earlier_time = !is_first_search && !tracker_.finds_new_children();
  const auto [entry, is_new] = unrecorded_.try_emplace(
      descendant.pid, LeftOut{descendant.name, counts_earlier_time ? 0ns : descendant.cpu_time});
  if (policy_ == Policy::Tell) {
    LeftOut& left_out = entry->second;
    left_out.used += std::max(descendant.cpu_time - std::exchange(left_out.last_clock, descendant.cpu_time), 0ns);
  } else if (is_new) {
    if (command_) {
      note(fmt::format("{}, process {}, is outside the command's job, so it was found late, and shorter-lived "
                       "children like it can be missed",
                       descendant.name, number(descendant.pid)),
           Noted::Kind::Caveat);
    }
    retries_.attach(descendant.pid);
  }
}

void Descendants::finish() {
  retries_.give_up();
  if (policy_ == Policy::Include) return;
  search();
  Nanoseconds used{};
  const LeftOut* busiest = nullptr;
  for (const auto& [pid, left_out] : unrecorded_) {
    used += left_out.used;
    if (!busiest || left_out.used > busiest->used) busiest = &left_out;
  }
  if (!busiest || used < least_notable_time) return;
  note(fmt::format(
           "child processes that were not recorded, such as {}, used {:.3f} s of CPU time; --children includes them",
           busiest->name, to_seconds(used)),
       Noted::Kind::Obstacle);
}

void Descendants::note(std::string text, Noted::Kind kind) {
  events_.push({time_.now(), Noted{std::move(text), kind}});
}

}  // namespace prof
