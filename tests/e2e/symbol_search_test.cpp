// Every way of finding symbols, and every verdict, on libraries that are built here.

#include <filesystem>
#include <random>
#include <thread>

#include "symbolize/locate/open_binary.h"
#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"
#include "tests/support/web_server.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

std::string store_path(const Workbench& bench) {
  const PdbReference pdb = describe_binary(bench / "p.dll").pe().pdb;
  return "p.pdb/" + pdb.guid + std::to_string(pdb.age) + "/p.pdb";
}

TEST_CASE("each way of building a library gets its verdict, and advice in its toolchain's terms") {
  need_tools({"xz", "llvm-objcopy-19"});
  const auto [script, status, advice] = GENERATE(table<std::string, std::string, std::string>({
      {"gnu -gdwarf-2", "full", "null"},
      {"gnu -gdwarf-4 -gz", "full", "null"},
      {"gnu -g; objcopy --compress-debug-sections=zstd libp.so", "full", "null"},
      {"gnu -g -gz=zlib-gnu", "full", "null"},
      {"gnu -g; split libp.so; link libp.so", "full", "null"},
      {"gnu -g; split libp.so; mkdir elsewhere/deep; mv p.debug elsewhere/deep/any.name", "full", "null"},
      {"gnu; llvm-objcopy-19 --strip-sections libp.so", "exports-only", "no section headers"},
      {"gnu -Wl,--hash-style=sysv; llvm-objcopy-19 --strip-sections libp.so", "exports-only", "no section headers"},
      {"gnu -g; echo junk >j; objcopy --update-section .debug_info=j libp.so", "names-only", "is damaged"},
      {"msvc -g; truncate -s 5000 p.pdb", "exports-only", "whole copy"},
      {"gnu -g -Wl,--build-id=none; split libp.so; link libp.so; mkdir .debug; mv p.debug .debug", "full", "null"},
      {"gnu -g -Wl,--build-id=0xabcdef; split libp.so; mkdir -p elsewhere/.build-id/ab; mv p.debug "
       "elsewhere/.build-id/ab/cdef.debug",
       "full", "null"},
      {"gnu -g; cp libp.so elsewhere; strip libp.so", "full", "null"},
      {"gnu -g; split libp.so; strip --strip-debug p.debug; xz p.debug; objcopy --add-section "
       ".gnu_debugdata=p.debug.xz libp.so",
       "names-only", "-g"},
      {"gnu", "names-only", "without -g"},
      {"gnu -pg", "names-only", "-pg"},
      {"gnu -s", "exports-only", "stripped, by -s"},
      {"gnu -s -Wl,--version-script=<(echo '{local:*;};')", "missing", "stripped"},
      {"gnu -g; split libp.so; link libp.so; rm p.debug", "exports-only", "moved to p.debug"},
      {"gnu -g; split libp.so; link libp.so; gnu -g -DSIX=7 -o p.debug", "mismatch", "its build ID is"},
      {"gnu -g -Wl,--build-id=none; split libp.so; link libp.so; echo >>p.debug", "mismatch", "checksum"},
      {"gnu -g; split libp.so; link libp.so; rm p.debug; mkfifo p.debug", "exports-only", "p.debug"},
      {"mingw -g; split p.dll x86_64-w64-mingw32-; link p.dll x86_64-w64-mingw32-", "full", "null"},
      {"mingw -g; cp p.dll elsewhere; x86_64-w64-mingw32-strip p.dll", "full", "null"},
      {"mingw; x86_64-w64-mingw32-strip --strip-debug p.dll", "names-only", "without -g"},
      {"mingw", "names-only", "without -g"},
      {"mingw -s", "exports-only", "stripped, by -s"},
      {"msvc -g", "full", "null"},
      {"msvc -g -Wl,/pdbaltpath:'Q:\\gone\\p.pdb'", "full", "null"},
      {"msvc -g; mv p.pdb elsewhere", "full", "null"},
      {"msvc -Wl,/debug", "names-only", "only public names"},
      {"msvc", "exports-only", "/DEBUG"},
      {"msvc -g; rm p.pdb", "exports-only", "p.pdb"},
      {"msvc -g; mv p.dll old.dll; msvc -g -DSIX=7; mv old.dll p.dll", "mismatch", "and the binary asks for GUID"},
      {"msvc -g; echo BSJB0000 >p.pdb", "exports-only", ".NET"},
  }));
  const Workbench bench;
  build(bench, script);
  const Json found = verdict(bench, {"--symbol-path", "elsewhere"});
  CAPTURE(script, found.dump());
  CHECK(found.at("status") == status);
  CHECK_THAT(found.at("advice").dump(), Contains(advice));
}

TEST_CASE("split DWARF and dwz's shared file give inlined functions") {
  need_tools({"llvm-dwp-19", "dwz"});
  const std::string script = GENERATE(
      "gnu -g -gsplit-dwarf", "gnu -gdwarf-4 -gsplit-dwarf; mv *.dwo elsewhere",
      "gnu -gdwarf-4 -gsplit-dwarf; llvm-dwp-19 -e libp.so -o libp.so.dwp; rm *.dwo",
      "clang++-19 -g -gsplit-dwarf -fPIC -c $source -o p.o; g++ -shared p.o -o libp.so; llvm-dwp-19 -e "
      "libp.so -o elsewhere/libp.so.dwp; rm *.dwo",
      "gnu -g; gnu -g -DSIX=7 -o other.so; dwz -m shared.debug libp.so other.so; mv shared.debug elsewhere",
      "gnu -g; gnu -g -DSIX=7 -o other.so; dwz -5 -m shared.debug libp.so other.so; mv shared.debug elsewhere");
  CAPTURE(script);
  const Workbench bench;
  build(bench, script);
  bench.record({"load", "./libp.so", "run", "0.2"}, {"--symbol-path", "elsewhere"});
  const Json top =
      bench.report({"--module", "libp", "--function", "one", "--group-by", "function,line"}).json.at("rows").at(0);
  CHECK_THAT(top.at("function").get<std::string>(), Contains("dsp::inlined"));
  CHECK(top.at("line") == line_with("tests/workloads/plugin.cpp", "the line of inlined"));
}

TEST_CASE("prof symbols says when a binary's .dwo files are missing") {
  const Workbench bench;
  build(bench, "gnu -g -gsplit-dwarf; mv *.dwo elsewhere");
  CHECK_THAT(bench.output({"symbols", "libp.so"}), Contains("-gsplit-dwarf") && Contains("--symbol-path"));
  CHECK_THAT(bench.output({"symbols", "libp.so", "--symbol-path", "elsewhere"}), !Contains("-gsplit-dwarf"));
}

TEST_CASE("folded functions, split parts and static namesakes are shown for what they are") {
  const Workbench bench;
  write_text(bench / "a.cpp", R"(#include "tests/workloads/burn.h"
    static SEPARATE void helper() { BURN(9000); }
    SEPARATE void first() { BURN(7000); }
    SEPARATE void twin() { BURN(7000); }
    __attribute__((cold)) SEPARATE void rare() { STAY_ON_STACK(); }
    void other();
    EXPORTED void plugin_round(unsigned n) { helper(); twin(); other(); if (n % 2) { rare(); BURN(9000); } STAY_ON_STACK(); })");
  write_text(
      bench / "b.cpp",
      "#include \"tests/workloads/burn.h\"\nstatic SEPARATE void helper() { BURN(5000); }\nvoid other() { helper(); }");
  build(bench,
        "g++ -O2 -g -I$0 -shared -fPIC -fvisibility=hidden -ffunction-sections -B/usr/lib/llvm-19/bin -fuse-ld=lld "
        "-Wl,--icf=all a.cpp b.cpp -o libp.so");
  bench.record({"load", "./libp.so", "run", "0.3"});
  CHECK_THAT(bench.output({"report", "--module", "libp"}),
             Contains("first [folded with twin]") && Contains("helper (a.cpp)") && Contains("helper (b.cpp)") &&
                 Contains("plugin_round.cold"));
  CHECK_THAT(bench.run_prof({"annotate", "helper"}).err, Contains("any of 2"));
  CHECK_THAT(bench.output({"annotate", "b.cpp:helper"}), Contains("BURN(5000)"));
}

ON_BOTH_SYSTEMS("a PDB can be asked about by itself") {
  build(bench, "msvc -g; mv p.dll gone.dll; echo BSJB0000 >managed.pdb");
  CHECK(Json::parse(bench.output({"symbols", "p.pdb", "--format", "json"})).at("modules").at(0).at("status") == "full");
  CHECK_THAT(bench.output({"symbols", "p.pdb", "--address", "1000"}), Contains("dsp::six") && Contains("plugin.cpp"));
  CHECK_THAT(bench.output({"symbols", "managed.pdb"}), Contains(".NET"));
}

TEST_CASE("a path with the extended prefix is local, on Windows", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  std::string path = R"(\\?\Z:)" + bench / "elsewhere/p.pdb";
  std::ranges::replace(path, '/', '\\');
  build(bench, "msvc -g -Wl,/pdbaltpath:'" + path + "'; mv p.pdb elsewhere");
  CHECK(verdict(bench).at("status") == "full");
}

ON_BOTH_SYSTEMS("with --offline no server is asked, and what is cached is used") {
  build(bench, "msvc -g");
  const std::string pdb = read_text(bench / "p.pdb");
  fs::remove(bench / "p.pdb");
  const WebServer server(
      [&](const std::string&, const WebServer::Send& send) { send(WebServer::reply("200 OK", pdb)); });
  const Arguments variables{"_NT_SYMBOL_PATH=srv*store*" + server.url()};
  CHECK_THAT(verdict(bench, {"--offline"}, variables).at("tried").dump(), Contains("--offline"));
  CHECK(server.requests() == 0);
  CHECK(verdict(bench, {}, variables).at("status") == "full");
  CHECK(verdict(bench, {"--offline"}, variables).at("status") == "full");
  CHECK(server.requests() == 1);
}

ON_BOTH_SYSTEMS("a PDB is found in a store, and on a server, whose answer is cached") {
  build(bench, "msvc -g");
  const std::string pdb = read_text(bench / "p.pdb");
  const std::string key = store_path(bench);
  fs::remove(bench / "p.pdb");
  const WebServer server([&](const std::string& path, const WebServer::Send& send) {
    send(path.starts_with("/moved/") ? WebServer::reply("302 Found", "", "Location: " + path.substr(6) + "\r\n")
                                     : WebServer::reply(path == '/' + key ? "200 OK" : "404 No", pdb));
  });
  CHECK(verdict(bench).at("status") == "exports-only");
  CHECK(server.requests() == 0);
  for (int round = 0; round < 2; ++round)
    CHECK(verdict(bench, {}, {"_NT_SYMBOL_PATH=srv*store*" + server.url() + "/moved"}).at("status") == "full");
  CHECK(server.requests() == 2);
  CHECK(verdict(bench, {"--symbol-path", "store"}).at("source") == "store/" + key);
  CHECK(verdict(bench, {"--symbol-path", "cache*second;" + server.url()}).at("status") == "full");
  CHECK(read_text(bench / ("second/" + key)) == pdb);
}

ON_BOTH_SYSTEMS("a server's bad answer costs only that module's names, and is not cached") {
  build(bench, "msvc -g -DSIX=7; mv p.pdb other.pdb; msvc -g; rm p.pdb");
  const std::string other = read_text(bench / "other.pdb");
  const WebServer server([&](const std::string& path, const WebServer::Send& send) {
    if (path.starts_with("/page")) send(WebServer::reply("200 OK", "<html>Sign in</html>"));
    if (path.starts_with("/other")) send(WebServer::reply("200 OK", other));
    if (path.starts_with("/cut")) send(WebServer::reply("200 OK", other).substr(0, 5000));
    if (path.starts_with("/loop")) send(WebServer::reply("302 Found", "", "Location: /loop\r\n"));
    if (path.starts_with("/huge")) send("HTTP/1.1 200 OK\r\nContent-Length: 4000000000000\r\n\r\n" + other);
    for (bool goes_on = path.starts_with("/endless") && send("HTTP/1.1 200 OK\r\n\r\n"); goes_on;)
      goes_on = send(std::string(4096, 'x'));
  });
  for (const auto& [kind, reason] : {std::pair("page", "web page"),
                                     {"other", "another build"},
                                     {"cut", "download"},
                                     {"loop", "redirects without end"},
                                     {"huge", "too large"},
                                     {"endless", "no debug file"}}) {
    CHECK_THAT(verdict(bench, {"--symbol-path", "srv*store*" + server.url() + '/' + kind})
                   .at("tried")
                   .back()
                   .at("reason")
                   .get<std::string>(),
               Contains(reason));
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(bench / "store"))
    CHECK(entry.is_directory());
}

TEST_CASE("names inside a binary lead neither out of the cache nor to a share") {
  const Workbench bench;
  build(bench, R"(msvc -g -Wl,/pdbaltpath:'\\127.0.0.1\share\..')");
  const WebServer server([](const std::string&, const WebServer::Send& send) { send(WebServer::reply("404 No", "")); });
  CHECK_THAT(verdict(bench, {"--symbol-path", server.url()}).at("tried").at(0).at("reason").get<std::string>(),
             Contains("network share"));
  CHECK(server.requests() == 0);
}

// One that was free a moment ago.
std::string free_port() { return WebServer({}).port(); }

TEST_CASE("a PDB is fetched over HTTPS, only from a server that is trusted") {
  need_tools({"openssl"});
  const Workbench bench;
  build(bench,
        "msvc -g; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate "
        "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1");
  fs::create_directories(fs::path(bench / ("elsewhere/" + store_path(bench))).parent_path());
  fs::rename(bench / "p.pdb", bench / ("elsewhere/" + store_path(bench)));
  const std::string address = "127.0.0.1:" + free_port();
  Program server({"openssl", "s_server", "-WWW", "-accept", address, "-key", "../key", "-cert", "../certificate"},
                 bench / "elsewhere");
  server.wait_for_output("ACCEPT");
  const Json untrusted = verdict(bench, {"--symbol-path", "https://" + address});
  CHECK(untrusted.at("status") == "exports-only");
  CHECK_THAT(untrusted.at("advice").get<std::string>(), Contains("set SSL_CERT_FILE"));
  CHECK(verdict(bench, {"--symbol-path", "https://" + address}, {"SSL_CERT_FILE=certificate"}).at("status") == "full");
}

TEST_CASE("Debian's debuginfod gives a stripped library's names") {
  need_tools({"debuginfod"});
  const Workbench bench;
  build(bench, "gnu -g; split libp.so; mv p.debug elsewhere");
  const std::string port = free_port();
  Program server({"env", "-u", "DEBUGINFOD_URLS", "debuginfod", "-v", "-p", port, "-d", ":memory:", "-F", "elsewhere"},
                 bench.path());
  server.wait_for_output("fts traversed");
  const std::string url = "http://127.0.0.1:" + port;
  for (int tries = 0; verdict(bench, {"--symbol-path", url}).at("status") != "full"; ++tries) {
    REQUIRE(tries < 100);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  CHECK_THAT(verdict(bench, {}, {"DEBUGINFOD_URLS=" + url}).at("source").get<std::string>(), Contains("/cache/"));
}

TEST_CASE("a server that is down is not asked once for each module") {
  const Workbench bench;
  Arguments words;
  for (int index = 0; index < 12; ++index) {
    const std::string name = "./lib" + std::to_string(index) + ".so";
    words = words + Arguments{"copy", workload("libhidden.so"), name, "load", name, "run", "0.02"};
  }
  const WebServer server([](const std::string&, const WebServer::Send&) {});
  output_of(Arguments{"env", "no_proxy=*", "XDG_CACHE_HOME=" + bench / "cache"} +
                bench.prof(Arguments{"record", "--symbol-path", server.url(), "--"} + bench.host(words)),
            bench.path());
  CHECK(server.requests() >= 1);
  CHECK(server.requests() <= 4);
}

ON_BOTH_SYSTEMS("a recording of stripped binaries is named afterwards, on either system, and never made worse") {
  const Workbench customer;
  build(bench, "gnu -g; cp libp.so elsewhere; strip libp.so");
  customer.record({"load", bench / "libp.so", "run", "0.3"}, {"-o", bench / "prof.data"});
  build(bench, "gnu -g -DSIX=7");
  CHECK_THAT(bench.output({"symbols"}), Contains("replaced since the recording"));
  CHECK_FALSE(bench.report().has("dsp::three"));
  CHECK_THAT(bench.run_prof({"symbols", "--update", "--symbol-path", "elsewhere"}).err,
             Contains("stored better names"));
  CHECK(bench.report().has("dsp::three"));
  fs::remove_all(bench / "elsewhere");
  bench.output({"symbols", "--update"});
  CHECK(bench.report().has("dsp::inlined"));
}

TEST_CASE("corrupt debug files and binaries get a verdict or an error, and never end prof") {
  const Workbench bench;
  const auto [script, victim] =
      GENERATE(std::pair("gnu -g", "libp.so"), std::pair("msvc -g", "p.pdb"), std::pair("msvc -g", "p.dll"));
  build(bench, script);
  const std::string whole = read_text(bench / victim);
  std::mt19937 random(5);
  for (int round = 0; round < 25; ++round) {
    std::string corrupt = round % 5 == 0 ? whole.substr(0, 1 + random() % whole.size()) : whole;
    for (std::size_t count = 0; count < whole.size() / 200; ++count)
      corrupt[random() % corrupt.size()] = static_cast<char>(random());
    write_text(bench / victim, corrupt);
    const Outcome outcome = bench.run_prof({"symbols", binary_in(bench), "--address", "1000,1030,1120,1150"});
    CHECK((outcome.status == 0 || outcome.err.starts_with("error: ")));
  }
}

}  // namespace
}  // namespace prof::test
