#include "core/base/text/duration.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace prof {
namespace {

struct TimeUnit {
  std::string_view name;
  double nanoseconds = 1;
};

constexpr TimeUnit units[] = {{"ns", 1}, {"us", 1e3}, {"\xC2\xB5s", 1e3}, {"ms", 1e6},  {"s", 1e9},
                              {"", 1e9}, {"m", 60e9}, {"h", 3600e9},      {"sec", 1e9}, {"min", 60e9}};
constexpr double most_nanoseconds = 1e17;

}  // namespace

std::optional<Nanoseconds> parse_duration(std::string_view text) {
  double amount = 0;
  const char* end = text.data() + text.size();
  const auto [unit_start, failure] = std::from_chars(text.data(), end, amount);
  const auto* unit = std::ranges::find(units, std::string_view(unit_start, end), &TimeUnit::name);
  if (failure != std::errc() || unit == std::end(units)) return std::nullopt;
  const double nanoseconds = amount * unit->nanoseconds;
  if (std::isnan(nanoseconds) || nanoseconds < 0 || nanoseconds > most_nanoseconds) return std::nullopt;
  return Nanoseconds(std::llround(nanoseconds));
}

std::string duration_text(Nanoseconds time) {
  const auto nanoseconds = static_cast<double>(time.count());
  if (nanoseconds >= 1e9) return fmt::format("{}s", nanoseconds / 1e9);
  if (nanoseconds >= 1e6) return fmt::format("{}ms", nanoseconds / 1e6);
  if (nanoseconds >= 1e3) return fmt::format("{}us", nanoseconds / 1e3);
  return fmt::format("{}ns", time.count());
}

Nanoseconds rounded_up(Nanoseconds time) {
  std::int64_t step = 1;
  while (time.count() / step >= 1000) step *= 10;
  return Nanoseconds((time.count() + step - 1) / step * step);
}

}  // namespace prof
