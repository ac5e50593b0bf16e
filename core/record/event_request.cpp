#include "core/record/event_request.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/base/error.h"
#include "core/base/text/letters.h"
#include "core/base/text/nearest.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

using enum EventRequest::Type;

// When the kernel adjusts a software event's period, it reports each period one sample late, and charges a new thread
// twice its parent's. So these have fixed periods. They are primes, which keep out of step with loops, and give a few
// thousand samples a second at the highest rates that programs reach.
constexpr std::int64_t page_fault_period = 97;
constexpr std::int64_t context_switch_period = 23;

constexpr std::int64_t longest_period = std::int64_t{1} << 40;
constexpr std::size_t most_events = 16;

// In the order of their numbers in <linux/perf_event.h>.
constexpr std::array hardware_names{
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
constexpr std::array cache_names{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
// For each operation: its accesses, and its misses.
constexpr std::array<std::array<const char*, 2>, 3> cache_results{
    {{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}}};

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"idle-cycles-frontend", "stalled-cycles-frontend"},
    {"idle-cycles-backend", "stalled-cycles-backend"}};

[[noreturn]] void refuse(const std::string& cause, const std::string& hint) {
  throw Error(cause, hint, ErrorKind::Usage);
}

template <class Number>
std::optional<Number> whole_number(std::string_view text, int base) {
  Number value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<EventRequest> find_event(std::string_view typed) {
  std::string name = lower_case(typed);
  for (const auto& [alias, first_name] : aliases) {
    if (name == alias) name = first_name;
  }
  for (EventRequest& event : named_events()) {
    if (lower_case(event.name) == name) return std::move(event);
  }
  if (!name.starts_with('r')) return std::nullopt;
  const std::optional<std::uint64_t> code =
      whole_number<std::uint64_t>(name.substr(name.starts_with("r0x") ? 3 : 1), 16);
  if (!code) return std::nullopt;
  return EventRequest{fmt::format("r{:x}", *code), Raw, *code};
}

[[noreturn]] void refuse_name(std::string_view typed) {
  if (typed == "cpu-clock" || typed == "task-clock")
    refuse(fmt::format("{} is time, which is always sampled", typed), "leave it out; -F sets its rate");
  std::vector<std::string> names;
  for (const EventRequest& event : named_events()) names.push_back(event.name);
  std::vector<std::string> closest;
  for (const std::size_t index : nearest(typed, names)) closest.push_back(names[index]);
  refuse(fmt::format("there is no event '{}'", typed),
         fmt::format("the nearest are: {}\n`prof doctor` lists those that work here; give a CPU's own event by its raw "
                     "code, such as r01c2",
                     fmt::join(closest, ", ")));
}

EventRequest parse_event(std::string_view typed) {
  const std::size_t colon = typed.find(':');
  std::optional<EventRequest> event = find_event(typed.substr(0, colon));
  if (!event) refuse_name(typed.substr(0, colon));
  if (colon == std::string_view::npos) return *event;

  const std::string_view suffix = typed.substr(colon + 1);
  if (!suffix.empty() && suffix.find_first_not_of("ukhpPHG") == std::string_view::npos) {
    refuse(fmt::format("-e takes no modifiers such as :{}", suffix),
           fmt::format("use -e {}: prof asks for the best precision, and for the kernel if it may", event->name));
  }
  event->period = whole_number<std::int64_t>(suffix, 10);
  if (event->period < 1 || event->period > longest_period) {
    refuse(fmt::format("'{}' is not a period", suffix),
           fmt::format("give the number of events between two samples, such as -e {}:1000", event->name));
  }
  return *event;
}

}  // namespace

std::vector<EventRequest> named_events() {
  std::vector<EventRequest> events{{"page-faults", Software, 2, page_fault_period},
                                   {"minor-faults", Software, 5, page_fault_period},
                                   {"major-faults", Software, 6, 1},
                                   {"context-switches", Software, 3, context_switch_period, true},
                                   {"cpu-migrations", Software, 4, 1, true}};
  for (std::uint64_t id = 0; id < hardware_names.size(); ++id) events.push_back({hardware_names[id], Hardware, id});
  for (std::uint64_t cache = 0; cache < cache_names.size(); ++cache) {
    for (std::uint64_t operation = 0; operation < cache_results.size(); ++operation) {
      for (const std::uint64_t result : {0, 1}) {
        events.push_back({fmt::format("{}-{}", cache_names[cache], cache_results[operation][result]), Cache,
                          cache | operation << 8 | result << 16});
      }
    }
  }
  return events;
}

std::vector<EventRequest> parse_events(const std::vector<std::string>& typed) {
  std::vector<EventRequest> events;
  for (const std::string& list : typed) {
    for (const std::string_view text : split(list, ',')) {
      EventRequest event = parse_event(text);
      const auto earlier = std::ranges::find(events, event.name, &EventRequest::name);
      if (earlier == events.end()) {
        events.push_back(std::move(event));
      } else if (earlier->period != event.period) {
        refuse(fmt::format("{} was given with two periods", event.name), "give each event once");
      }
    }
  }
  if (events.size() > most_events)
    refuse(fmt::format("{} events were given", events.size()), fmt::format("record at most {} at a time", most_events));
  return events;
}

std::string recorded_event_name(std::string_view typed) {
  const std::optional<EventRequest> event = find_event(typed);
  return event ? event->name : std::string(typed);
}

}  // namespace prof
