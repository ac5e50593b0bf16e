// The user's module is theirs wherever it is, keeps its names whatever happens to its files, and stays private.

#include <mutex>

#include "platform/downloader.h"
#include "symbolize/locate/open_binary.h"
#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"
#include "tests/support/web_server.h"

namespace prof::test {
namespace {

// Runs a command with a folder of the workbench's in place of one of the system's, for that command alone.
Arguments with_folder_as(const std::string& own, const std::string& system) {
  need_root("a mount namespace");
  return {"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" )" + system + R"( && exec "$@")", own};
}

ON_BOTH_SYSTEMS("a library and its debug file can both be rebuilt during a recording") {
  const std::string library = bench.is_wine() ? "p.dll" : "libp.so";
  const std::string debug_file = bench.is_wine() ? "p.pdb" : "p.debug";
  // A real rebuild is not linked in the same second, and a DLL that is swapped at once is told by its headers.
  const std::string make = bench.is_wine() ? "msvc -g $1 -Wl,/timestamp:$2" : "gnu -g $1; split libp.so; link libp.so";
  build(bench, "make() { " + make + "; }; make -DNAMESPACE=second 2000; mv " + library + " " + debug_file +
                   " elsewhere; make -DNAMESPACE=first 1000");
  bench.record({"load", load_path(bench), "run", "0.6", "unload", "copy", "elsewhere/" + library, library, "copy",
                "elsewhere/" + debug_file, debug_file, "load", load_path(bench), "run", "0.6"});
  const Report report = bench.report();
  CHECK(report.has("first::three"));
  CHECK(report.has("second::three"));
}

TEST_CASE("a plugin among the system's libraries is copied, has its functions listed, and gets its owner's advice") {
  const Workbench bench;
  build(bench, "gnu -g -DNAMESPACE=second -o next.so; gnu -s -o elsewhere/stripped.so; gnu -g -o elsewhere/libp.so");
  need_file("/usr/lib/x86_64-linux-gnu/sox", "sox");
  const Arguments mounted = with_folder_as("elsewhere", "/usr/lib/x86_64-linux-gnu/sox");
  const std::string path = "/usr/lib/x86_64-linux-gnu/sox/libp.so";
  output_of(mounted + bench.prof(Arguments{"record", "--"} +
                                 bench.host({"load", path, "run", "0.3", "unload", "copy", "next.so", path})),
            bench.path());
  CHECK(bench.report().has("dsp::three"));
  CHECK_THAT(bench.run_prof({"report", "--module", "libp", "--all-functions"}).err, !Contains("only the sampled"));
  CHECK_THAT(output_of(mounted + bench.prof({"symbols", "/usr/lib/x86_64-linux-gnu/sox/stripped.so"}), bench.path()),
             Contains("build with -g"));
}

TEST_CASE("without root, a deleted copy or a memfd is named from memory, and in full by any file of its build") {
  need_ptrace_attach();
  need_file("/usr/bin/python3", "python3");
  const std::string load =
      GENERATE("shutil.copy('elsewhere/libp.so', 'temporary'); p = ctypes.CDLL('./temporary'); os.remove('temporary')",
               "f = os.memfd_create('x'); os.write(f, open('elsewhere/libp.so', 'rb').read()); "
               "p = ctypes.CDLL(f'/proc/self/fd/{f}'); os.close(f)");
  CAPTURE(load);
  const Workbench bench;
  build(bench, "gnu -g -o elsewhere/libp.so");
  const OrdinaryUser user(bench);
  Program host(OrdinaryUser::command({"/usr/bin/python3", "-c",
                                      "import ctypes, os, shutil\n" + load +
                                          "\nprint('loaded', flush=True)\nwhile True: p.plugin_round(1)"}),
               bench.path());
  host.wait_for_output("loaded");
  output_of(OrdinaryUser::command({"./prof", "record", "-d", "0.3", "-p", std::to_string(host.pid())}), bench.path());
  CHECK(bench.report().has("dsp::six"));  // an export
  CHECK_FALSE(bench.report().has("dsp::three"));
  CHECK_THAT(bench.output({"symbols"}), Contains("under any name"));
  CHECK(bench.report({"--symbol-path", "."}).has("dsp::three"));
}

TEST_CASE("code that a program has moved onto anonymous pages keeps its names and callers") {
  const std::string linker = GENERATE("bfd", "lld");
  const Workbench bench;
  write_text(bench / "a.cpp", R"(#include <cstring>
    #include <sys/mman.h>
    #include "tests/workloads/burn.h"
    asm(".section hot,\"ax\"; .balign 4096; .previous");
    extern "C" char __start_hot[];
    __attribute__((section("hot"))) SEPARATE void moved() { BURN(30000); }
    __attribute__((constructor)) static void move() {
      static char copy[64];
      memcpy(copy, __start_hot, sizeof copy);
      mmap(__start_hot, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      memcpy(__start_hot, copy, sizeof copy);
      mprotect(__start_hot, 4096, PROT_READ | PROT_EXEC);
    }
    EXPORTED void plugin_round(unsigned) { moved(); STAY_ON_STACK(); })");
  write_text(bench / "pad.s", ".section hot,\"ax\"\n.skip 4096\n.section .note.GNU-stack,\"\",@progbits\n");
  build(bench, "source=\"-O2 -I$0 a.cpp pad.s\"; gnu -g -B/usr/lib/llvm-19/bin -fuse-ld=" + linker);
  for (const char* sampler : {"perf", "ptrace"}) {
    bench.record({"load", "./libp.so", "run", "0.3"}, {"--sampler", sampler});
    CAPTURE(linker, sampler, bench.folded());
    CHECK(share_with(bench.folded(), "plugin_round;moved") > 0.85);
  }
}

// Keeps the build IDs that it is asked for.
class DebuginfodLog {
 public:
  std::string url() const { return server_.url(); }
  std::string paths() {
    const std::lock_guard lock(mutex_);
    return std::exchange(paths_, {});
  }

 private:
  std::mutex mutex_;
  std::string paths_;
  WebServer server_{[this](const std::string& path, const WebServer::Send& send) {
    const std::lock_guard lock(mutex_);
    paths_ += path;
    send(WebServer::reply("404 No", ""));
  }};
};

TEST_CASE("a distribution's server is asked only about the system's modules, and the user's about all") {
  need_file("/etc/debuginfod", "debuginfod");
  const Workbench bench;
  DebuginfodLog preset;
  DebuginfodLog own;
  build(bench, "gnu -s; echo " + preset.url() + " >elsewhere/a.urls");
  const Arguments mounted = with_folder_as("elsewhere", "/etc/debuginfod");
  const std::string private_id = describe_binary(bench / "libp.so").elf().build_id;
  const auto ask = [&](const Arguments& arguments) {
    output_of(mounted +
                  Arguments{"env", "no_proxy=*", "XDG_CACHE_HOME=" + bench / "cache",
                            "DEBUGINFOD_URLS=" + preset.url() + ' ' + own.url()} +
                  bench.prof(arguments),
              bench.path());
  };
  const Arguments host = bench.host({"load", "./libp.so", "run", "0.2"});
  ask(Arguments{"record", "--offline", "--"} + host);
  CHECK((preset.paths() + own.paths()).empty());
  ask(Arguments{"record", "--"} + host);
  CHECK_THAT(preset.paths(), !Contains(private_id));
  CHECK_THAT(own.paths(), Contains(private_id));
  ask({"symbols", "/usr/bin/env"});
  CHECK_THAT(preset.paths(), Contains(describe_binary("/usr/bin/env").elf().build_id));
}

TEST_CASE("a server that was slow once is asked again, unless the user did not name it") {
  const Patience patience = GENERATE(Patience::Usual, Patience::Little);
  const Workbench bench;
  std::timed_mutex gate;
  std::unique_lock closed(gate);
  const WebServer server([&](const std::string&, const WebServer::Send& send) {
    const std::unique_lock passing(gate, std::chrono::minutes(1));
    send(WebServer::reply("200 OK", "\177ELF"));
  });
  setenv("no_proxy", "*", 1);
  platform::Downloader downloader({}, {[](const std::string&) {}, [](const std::string&) {}});
  CHECK_THROWS_WITH(downloader.download(server.url(), "a", bench / "a", patience), Contains("timed out"));
  closed.unlock();
  if (patience == Patience::Usual) {
    downloader.download(server.url(), "b", bench / "b", patience);
    CHECK(read_text(bench / "b") == "\177ELF");
  } else {
    CHECK_THROWS_WITH(downloader.download(server.url(), "b", bench / "b", patience), Contains("not asked again"));
  }
}

}  // namespace
}  // namespace prof::test
