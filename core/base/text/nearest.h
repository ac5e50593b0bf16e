#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The positions of the few candidates that are most like what was typed, best first. Of equals, the earlier wins.
std::vector<std::size_t> nearest(std::string_view typed, const std::vector<std::string>& candidates,
                                 std::size_t count = 5);

// The position of a word among the choices of an option. Throws a usage Error that lists them, nearest first.
std::size_t choose(std::string_view what, std::string_view typed, const std::vector<std::string>& choices);

}  // namespace prof
