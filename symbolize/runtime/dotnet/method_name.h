#pragma once

#include <string>
#include <string_view>

namespace prof {

// The runtime's name for a method, closer to C#'s: List`1[[System.Int32, System.Private.CoreLib]].Add(Int32) becomes
// List<System.Int32>.Add(Int32), and Outer+Inner becomes Outer.Inner.
std::string readable_method_name(std::string_view name);

}  // namespace prof
