#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace prof {

// What the values of a selection are amounts of, and how they read: time, or occurrences of one event.
struct Quantity {
  std::string event;  // empty for time, whose values are nanoseconds

  bool is_time() const { return event.empty(); }
  // In seconds, or in events.
  double amount(std::int64_t value) const { return static_cast<double>(value) / (is_time() ? 1e9 : 1); }
  // "1.234", or "30,000".
  std::string number(std::int64_t value) const;
  // "1.234 s", or "30,000 page-faults".
  std::string text(std::int64_t value) const { return number(value).append(" ").append(unit()); }
  std::string_view unit() const { return is_time() ? "s" : std::string_view(event); }
  std::string_view noun() const { return is_time() ? "time" : std::string_view(event); }
};

// With commas between the thousands.
std::string grouped_digits(std::int64_t count);

}  // namespace prof
