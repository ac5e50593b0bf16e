#include "core/record/family_clock.h"

#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr Pid parent{1};
constexpr Pid child{2};
constexpr Pid grandchild{3};

struct Family {
  void reap(Pid pid) {
    const ProcessTimes ended = table.extract(pid).mapped();
    table.at(ended.parent).children = table.at(ended.parent).children + ended.own + ended.children;
  }

  std::map<Pid, ProcessTimes> table{{parent, {.own = {5s}, .children = {7s}}},
                                    {child, {.parent = parent, .own = {1s}}}};
  FamilyClock clock{[this](Pid pid) { return table.contains(pid) ? std::optional(table.at(pid)) : std::nullopt; }};
};

TEST_CASE("a reaped child's time is counted once, with what came after its last reading") {
  Family family;
  family.clock.add(parent, EarlierTime::Ignored);
  family.clock.add(child, EarlierTime::Counted);
  family.table[grandchild] = {.parent = child, .own = {200ms}};
  family.clock.add(grandchild, EarlierTime::Counted);
  const FamilyClock::Gains first = family.clock.read_all();
  CHECK(first.processes.at(parent).time.total() == 0s);
  CHECK(first.processes.at(child).time.total() == 1s);

  family.table.at(child).own.user += 30ms;
  family.table.at(grandchild).own.user += 4ms;
  family.reap(grandchild);
  family.reap(child);
  CHECK(family.clock.read_all().unread_children.total() == 34ms);
  CHECK(family.clock.read_all().processes.size() == 1);
}

TEST_CASE("what a process gains once it is known to be ending is marked as that") {
  Family family;
  family.clock.add(parent, EarlierTime::Ignored);
  family.table.at(parent).is_ending = true;
  CHECK_FALSE(family.clock.read_all().processes.at(parent).was_ending);
  family.table.at(parent).own.system += 20ms;
  const FamilyClock::Gains::OfProcess gain = family.clock.read_all().processes.at(parent);
  CHECK(gain.was_ending);
  CHECK(gain.time.total() == 20ms);
}

TEST_CASE("a child that is not recorded adds nothing when it is reaped") {
  Family family;
  family.clock.add(parent, EarlierTime::Ignored);
  family.clock.add_outsider(child);
  family.table.at(child).own.user += 3s;
  CHECK_FALSE(family.clock.read_all().processes.contains(child));
  family.reap(child);
  CHECK(family.clock.read_all().unread_children.total() == 0s);
}

TEST_CASE("a new process with an ended one's ID is not taken for it") {
  Family family;
  family.clock.add(child, EarlierTime::Ignored);
  family.table[child] = {.birth = 9, .own = {60s}};
  CHECK(family.clock.read_all().processes.at(child).time.total() == 0s);
  CHECK_FALSE(family.clock.is_recorded(child));
}

}  // namespace
}  // namespace prof::test
