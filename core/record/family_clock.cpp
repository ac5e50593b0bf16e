#include "core/record/family_clock.h"

#include <algorithm>
#include <utility>

namespace prof {

void FamilyClock::add(Pid pid, EarlierTime earlier) {
  const std::optional<ProcessTimes> times = read_(pid);
  if (!times) return;
  Member member{*times, added_++};
  if (earlier == EarlierTime::Ignored) {
    member.given_own = times->own;
    member.known_children = times->children;
  }
  members_[pid] = member;
}

void FamilyClock::add_outsider(Pid pid) {
  if (members_.contains(pid)) return;
  if (const std::optional<ProcessTimes> times = read_(pid)) members_[pid] = {*times, added_++, false};
}

bool FamilyClock::is_recorded(Pid pid) const {
  const auto member = members_.find(pid);
  return member != members_.end() && member->second.is_recorded;
}

std::optional<ProcessTimes> FamilyClock::read(Pid pid) {
  const auto member = members_.find(pid);
  const std::optional<ProcessTimes> times = member == members_.end() ? std::nullopt : read_(pid);
  if (!times || times->birth != member->second.last.birth) return std::nullopt;
  return member->second.last = *times;
}

FamilyClock::Gains FamilyClock::read_all() {
  // A child that is read alive after its parent cannot be in that parent's reading too.
  std::vector<Pid> pids;
  pids.reserve(members_.size());
  for (const auto& [pid, member] : members_) pids.push_back(pid);
  std::ranges::sort(pids, {}, [&](Pid pid) { return members_.at(pid).order; });

  Gains gains;
  std::vector<Pid> gone;
  for (const Pid pid : pids) {
    const bool exists = read(pid).has_value();
    if (!exists) gone.push_back(pid);
    Member& member = members_.at(pid);
    if (!member.is_recorded) continue;
    gains.processes[pid] = {member.last.own - member.given_own, exists && !member.last.is_ending,
                            std::exchange(member.was_ending, member.last.is_ending)};
    member.given_own = member.last.own;
  }

  // Children first: what is known of them is part of what their own parents pass on.
  std::ranges::reverse(gone);
  for (const Pid pid : gone) {
    const Member child = members_.extract(pid).mapped();
    const auto parent = members_.find(child.last.parent);
    if (parent == members_.end()) continue;
    const CpuTime of_children = child.is_recorded ? child.known_children : child.last.children;
    parent->second.known_children = parent->second.known_children + child.last.own + of_children;
  }
  for (auto& [pid, member] : members_) {
    const CpuTime unread = member.last.children - member.known_children;
    if (!member.is_recorded || unread.total() <= Nanoseconds{}) continue;
    gains.unread_children = gains.unread_children + unread;
    member.known_children = member.last.children;
  }
  return gains;
}

}  // namespace prof
