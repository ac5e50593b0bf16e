#include "tests/e2e/built_library.h"

#include <filesystem>

namespace prof::test {
namespace {

constexpr const char* tools = R"(
set -e
source="-O2 -I$0 $0/tests/workloads/plugin.cpp"
gnu() { g++ -shared -fPIC $source -o libp.so "$@"; }
mingw() { x86_64-w64-mingw32-g++-posix -shared -static $source -o p.dll "$@"; }
msvc() { clang-19 --target=x86_64-pc-windows-msvc -B/usr/lib/llvm-19/bin -fuse-ld=lld -shared -nostdlib -Wl,/noentry $source -o p.dll "$@"; }
split() { ${2}objcopy --only-keep-debug $1 p.debug; ${2}strip $1; }
link() { ${2}objcopy --add-gnu-debuglink=p.debug $1; }
mkdir -p elsewhere
)";

}  // namespace

void build(const Workbench& bench, const std::string& script) {
  need_tools({"g++", "x86_64-w64-mingw32-g++-posix", "clang-19", "objcopy", "strip"});
  output_of({"bash", "-c", tools + script, source_path("")}, bench.path());
}

std::string binary_in(const Workbench& bench) { return std::filesystem::exists(bench / "p.dll") ? "p.dll" : "libp.so"; }

Json verdict(const Workbench& bench, const Arguments& options, const Arguments& variables) {
  const Arguments environment{"env",
                              "-u",
                              "DEBUGINFOD_URLS",
                              "-u",
                              "_NT_SYMBOL_PATH",
                              "no_proxy=*",
                              "XDG_CACHE_HOME=" + bench / "cache",
                              "DEBUGINFOD_CACHE_PATH=" + bench / "cache"};
  return Json::parse(output_of(environment + variables +
                                   bench.prof(Arguments{"symbols", binary_in(bench), "--format", "json"} + options),
                               bench.path()))
      .at("modules")
      .at(0);
}

std::string load_path(const Workbench& bench) { return bench.is_wine() ? ".\\p.dll" : "./libp.so"; }

}  // namespace prof::test
