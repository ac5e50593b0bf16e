#pragma once

#include <string>

// A recording keeps the reason why it has no call counts only as a note. These are the words with which such a note
// starts, and by which reports find it. They are in released recordings, so they must not change.
namespace prof {

inline constexpr const char* calls_not_counted = "calls are not counted";
inline constexpr const char* counts_left_out = "call counts were left out";

inline std::string not_counted(const std::string& reason) { return calls_not_counted + (": " + reason); }

}  // namespace prof
