// Names and labels, on the functions of binaries that we did not write.

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <set>

#include "core/base/text/function_name.h"
#include "core/query/filter.h"
#include "core/query/function_labels.h"
#include "symbolize/debug_info/demangle.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/resolve.h"
#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/skip.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

constexpr const char* libraries = "/usr/lib/x86_64-linux-gnu/";

std::string taken(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  return text ? text : "";
}

TEST_CASE("a name's outline agrees with the demangler's own tree") {
  const std::string path = libraries + std::string(GENERATE("libstdc++.so.6", "libLLVM.so.19.1"));
  need_file(path, "llvm-19");
  const ElfImage image(path);
  std::vector<std::string> wrong;
  std::size_t compared = 0;
  for (const SymbolTable::Entry& symbol : elf_symbols(image, ElfTable::Dynamic)) {
    llvm::ItaniumPartialDemangler tree;
    if (tree.partialDemangle(symbol.name.c_str()) || !tree.isFunction()) continue;
    ++compared;
    const std::string full = demangle(symbol.name);
    const std::string name = taken(tree.getFunctionName(nullptr, nullptr));
    const std::string own = taken(tree.getFunctionBaseName(nullptr, nullptr));
    // The tree's name has no return type or parameters, and its base name no scopes or template arguments.
    const bool is_conversion = own.starts_with("operator ");
    if (short_name(full) != short_name(name) || !(is_conversion || base_name(full).ends_with(own)))
      wrong.push_back(full);
  }
  CHECK(compared > 3000);
  wrong.resize(std::min<std::size_t>(wrong.size(), 5));
  CHECK(wrong == std::vector<std::string>());
}

// With every function listed, and frames spread over its code, which bring in inlined copies.
Profile profile_of_binary(const std::string& path) {
  SymbolRequest request{.module = describe_binary(path),
                        .function_list_limit = std::numeric_limits<std::uint64_t>::max()};
  Resolver resolver;
  resolver.prepare(request);
  for (const Symbol& symbol : resolver.resolve(request).symbols) {
    for (const std::uint64_t third : {1, 2}) request.addresses.push_back(symbol.start + symbol.size * third / 3);
  }
  std::ranges::sort(request.addresses);
  request.addresses.erase(std::unique(request.addresses.begin(), request.addresses.end()), request.addresses.end());
  Profile profile;
  const ModuleId module = profile.modules.add(request.module);
  for (const std::uint64_t address : request.addresses) profile.frames.add({module, address});
  profile.symbols[module] = resolver.resolve(request);
  return profile;
}

void check_labels(const std::string& path, std::size_t least_functions) {
  CAPTURE(path);
  need_file(path, "the packages that ./dev test installs");
  const Profile profile = profile_of_binary(path);
  const Functions functions(profile);
  REQUIRE(functions.size() > least_functions);
  const Table<ModuleId, bool> all(1, true);
  // A search looks at every label, so trying each would take quadratic time.
  const std::size_t stride = 1 + functions.size() / 400;
  for (const bool full_names : {false, true}) {
    const FunctionLabels& labels = functions.labels(full_names);
    std::set<std::string> seen;
    std::vector<std::string> wrong;
    for (const FunctionId id : functions.ids()) {
      const std::string& label = labels.marked(id);
      if (!seen.insert(label).second || (!full_names && labels.plain(id).size() > 250)) wrong.push_back(label);
      if (!functions[id].module || number(id) % stride != 0) continue;
      const std::vector<FunctionId> found = find_functions(label, functions, all);
      const auto is_its_own = [&](FunctionId other) { return other == id || labels.head_of(other) == id; };
      if (std::ranges::count(found, id) != 1 || !std::ranges::all_of(found, is_its_own)) wrong.push_back(label);
    }
    wrong.resize(std::min<std::size_t>(wrong.size(), 5));
    CHECK(wrong == std::vector<std::string>());
  }
}

TEST_CASE("labels are unique within a module, and each selects exactly its own function") {
  check_labels(libraries + std::string("libstdc++.so.6"), 3000);
  check_labels(libraries + std::string("libc.so.6"), 3000);
  check_labels(libraries + std::string("wine/x86_64-windows/ntdll.dll"), 1500);
  check_labels(std::filesystem::canonical("/usr/bin/python3-dbg"), 5000);
  check_labels(workload("host"), 100);
  check_labels(pe_workload("pdb_plugin.dll"), 4);
}

}  // namespace
}  // namespace prof::test
