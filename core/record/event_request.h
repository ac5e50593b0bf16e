#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The events that `record -e` can sample beside time, by perf's names for them.
namespace prof {

struct EventRequest {
  // The values are those of perf_event_attr::type.
  enum class Type : std::uint8_t { Hardware = 0, Software = 1, Cache = 3, Raw = 4 };

  std::string name;  // perf's first name for it, whichever was typed
  Type type{};
  std::uint64_t config = 0;  // as in perf_event_attr
  // Events between two samples. Without one, the kernel adjusts it to give the sampling rate.
  std::optional<std::int64_t> period;
  bool occurs_only_in_kernel = false;

  bool needs_hardware() const { return type != Type::Software; }
};

// Each is NAME or NAME:PERIOD, or a list of those with commas. Throws a usage Error, with the nearest names.
std::vector<EventRequest> parse_events(const std::vector<std::string>& typed);

// All but the raw codes, with their default periods.
std::vector<EventRequest> named_events();

// The name under which a recording has the event. One that prof does not know is returned as it is.
std::string recorded_event_name(std::string_view typed);

}  // namespace prof
