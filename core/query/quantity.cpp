#include "core/query/quantity.h"

#include <fmt/core.h>

namespace prof {

std::string Quantity::number(std::int64_t value) const {
  return is_time() ? fmt::format("{:.3f}", amount(value)) : grouped_digits(value);
}

std::string grouped_digits(std::int64_t count) {
  constexpr std::size_t group = 3;
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + group;) text.insert(end -= group, ",");
  return text;
}

}  // namespace prof
