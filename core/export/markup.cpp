#include "core/export/markup.h"

#include <array>

#include "core/base/text/printable.h"
#include "core/query/health.h"
#include "core/query/module_owner.h"

namespace prof {

std::string xml_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    safe += is_special ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
    // U+FFFE and U+FFFF are valid UTF-8, but not XML.
    if (safe.ends_with("\xef\xbf\xbe") || safe.ends_with("\xef\xbf\xbf")) safe.back() = '\xbd';
  }
  return safe;
}

Table<ModuleId, std::string> module_colours(const Profile& profile) {
  constexpr std::array own{"#ff9f5a", "#ffd54f", "#ff8a9b", "#c5e063", "#e6a3f0", "#e0b88a"};
  constexpr std::array system{"#a9cdf0", "#a5dbcb", "#c5c0ee", "#bfd8b0", "#9fd3e0", "#d9c6dc", "#b4c1d6"};
  Table<ModuleId, std::string> colours(profile.modules.size(), neutral_colour);
  std::size_t own_count = 0;
  std::size_t system_count = 0;
  for (const ModuleShare& entry : module_shares(profile)) {
    const Module& module = profile.modules[entry.module];
    const bool is_generated = module.kind() == ModuleKind::Jit || module.kind() == ModuleKind::Runtime;
    if (!module.has_binary() && !is_generated) continue;
    const bool is_own = is_generated || is_users_own(module, profile.info);
    colours[entry.module] = is_own ? own[own_count++ % own.size()] : system[system_count++ % system.size()];
  }
  return colours;
}

}  // namespace prof
