// --symbol-path and _NT_SYMBOL_PATH.

#include <cstdlib>

#include "symbolize/locate/search_path.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  SearchPath path;
  path.add(bytes);
  for (const SearchPath::Server& server : path.servers) {
    if (server.url.find("://") == std::string::npos) std::abort();
  }
}
