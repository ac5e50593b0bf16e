#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/clock.h"

// Lengths of time as they are typed: "500us", "20ms", "1.5s", "2m". A bare number is seconds.
namespace prof {

// Nothing if it is not one, is negative, or is more than a few years.
std::optional<Nanoseconds> parse_duration(std::string_view text);

// The same time exactly, in the largest unit up to seconds of which it has at least one.
std::string duration_text(Nanoseconds time);

// To three significant digits, and never less than it was.
Nanoseconds rounded_up(Nanoseconds time);

}  // namespace prof
