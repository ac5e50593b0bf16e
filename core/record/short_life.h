#pragma once

namespace prof {

// In sampling periods. A thread that lasted less than this lost a notable part of its time just by starting and ending.
inline constexpr int short_life_periods = 40;

}  // namespace prof
