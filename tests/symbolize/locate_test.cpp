#include "symbolize/locate/advice.h"
#include "symbolize/locate/debuginfod_servers.h"
#include "symbolize/locate/search.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using Strings = std::vector<std::string>;

TEST_CASE("a distribution's debuginfod server is known by its preset or its domain") {
  const DebuginfodServers servers("http://own.example/ https://preset.example  https://debuginfod.ubuntu.com:443/x",
                                  "https://preset.example/\n");
  CHECK(servers.users == Strings{"http://own.example"});
  CHECK(servers.distributions == Strings{"https://preset.example", "https://debuginfod.ubuntu.com:443/x"});
}

TEST_CASE("only a path that can lead to another machine is a network path") {
  for (const char* path : {R"(\\?\C:\a.pdb)", R"(\\.\C:\a.pdb)", R"(C:\a.pdb)", "/a.pdb"})
    CHECK_FALSE(is_network_path(path));
  for (const char* path : {R"(\\host\share\a.pdb)", R"(\\?\UNC\host\share\a.pdb)", R"(\??\UNC\host\a)", "//host/a"})
    CHECK(is_network_path(path));
}

TEST_CASE("Microsoft's DLLs get no advice on compiling, wherever they are and whoever named them") {
  const SymbolRequest request{
      .module = {PeOrigin{.pdb = {"AB", 1, GENERATE("", "vcruntime140.pdb")}, .is_from_microsoft = true},
                 "vcruntime140.dll"},
      .is_named = GENERATE(false, true)};
  ModuleNames names{.status = GENERATE(SymbolStatus::NamesOnly, SymbolStatus::ExportsOnly),
                    .advice = "compile with /Zi"};
  const Search search(request, nullptr, names);
  CHECK_THAT(pe_advice(search, names, nullptr), !Contains("/Zi") && !Equals(""));
}

}  // namespace
}  // namespace prof::test
