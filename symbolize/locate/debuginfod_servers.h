#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The servers of DEBUGINFOD_URLS. Several distributions set that for every user, so it does not show that the user
// wants a server to learn the build IDs of private modules.
struct DebuginfodServers {
  // `preset` is the text of the files in /etc/debuginfod, from which a login shell sets the variable.
  DebuginfodServers(std::string_view variable, std::string_view preset);
  static DebuginfodServers of_this_process();

  std::vector<std::string> users;
  std::vector<std::string> distributions;
};

}  // namespace prof
