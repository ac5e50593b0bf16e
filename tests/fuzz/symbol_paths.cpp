// --symbol-path, _NT_SYMBOL_PATH and DEBUGINFOD_URLS.

#include <cstdlib>

#include "symbolize/locate/debuginfod_servers.h"
#include "symbolize/locate/search_path.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  const DebuginfodServers servers(bytes, bytes);
  if (!servers.users.empty()) std::abort();
  SearchPath path;
  path.add(bytes);
  for (const SearchPath::Server& server : path.servers) {
    if (server.url.find("://") == std::string::npos) std::abort();
  }
}
