#pragma once

#include <string_view>

// The files of page/, which the build embeds.
namespace prof::assets {

extern const std::string_view page_html;
extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view flame_script;

}  // namespace prof::assets
