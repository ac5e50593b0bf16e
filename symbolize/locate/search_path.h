#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The places that the user has named for symbols.
struct SearchPath {
  struct Server {
    std::string url;    // with no closing slash
    std::string cache;  // empty for prof's own

    bool operator==(const Server&) const = default;
  };

  std::vector<std::string> folders;  // plain ones, symbol stores and caches alike; with no closing slash
  std::vector<Server> servers;

  // Takes a folder, a URL, or a list in the form of _NT_SYMBOL_PATH, with its srv*, symsrv* and cache* parts.
  void add(std::string_view list);
};

}  // namespace prof
