#pragma once

#include <string>
#include <string_view>

#include "core/profile/profile.h"

// What the flame graph and the page share.
namespace prof {

// Any bytes, as text that is safe in XML and HTML, also inside quotes.
std::string xml_text(std::string_view text);

// The user's own modules get strong warm colours, and the system's pale cool ones. Black text reads on all.
Table<ModuleId, std::string> module_colours(const Profile& profile);
inline constexpr const char* neutral_colour = "#d5d8dc";

}  // namespace prof
