#include "symbolize/remote/serve_requests.h"

#include <thread>

#include "core/store/symbol_records.h"
#include "symbolize/remote/messages.h"
#include "tests/support/catch.h"

namespace prof::remote {
namespace {

struct ScriptedSystem final : HelperSystem {
  std::string input;
  std::string output;
  std::optional<std::thread::id> lowered_thread;
  std::set<std::string> servers_to_skip;

  std::string read(std::size_t size) override {
    if (size > input.size()) return {};
    const std::string bytes = input.substr(0, size);
    input.erase(0, size);
    return bytes;
  }
  void write(std::string_view bytes) override { output += bytes; }
  void lower_thread_priority(LowPriority /*priority*/) override { lowered_thread = std::this_thread::get_id(); }
  std::unique_ptr<Fetcher> make_fetcher(const std::set<std::string>& unreachable_servers, Report on_progress,
                                        Report on_unreachable) override {
    servers_to_skip = unreachable_servers;
    on_progress("1 MB");
    on_unreachable("https://b.example");
    return nullptr;
  }
};

std::string question(MessageKind kind, const SymbolRequest& request) {
  ByteWriter body;
  store::encode(body, request);
  return encode(kind, body.data());
}

TEST_CASE("a helper answers after what its downloads had to tell") {
  ScriptedSystem system;
  system.input =
      encode(MessageKind::UnreachableServer, "https://a.example") +
      question(MessageKind::Resolve, {.module = {JitOrigin{"7-1", "/tmp/perf-7.map"}, "[jit]"}, .addresses = {0x110}});
  serve_requests(system);

  CHECK(system.servers_to_skip == std::set<std::string>{"https://a.example"});
  CHECK_FALSE(system.lowered_thread.has_value());
  const std::string reports =
      encode(MessageKind::Progress, "1 MB") + encode(MessageKind::UnreachableServer, "https://b.example");
  REQUIRE(system.output.starts_with(reports));
  system.output.erase(0, reports.size());
  const Message answer = take_message(system.output).value();
  REQUIRE(answer.kind == MessageKind::Answer);
  ByteReader body(answer.body);
  const ModuleSymbols symbols = store::decode_symbols(body);
  CHECK(symbols.tried.at(0).path == "/tmp/perf-7.map");
}

TEST_CASE("a helper prepares at low priority without lowering that of its main thread, and asks no server") {
  ScriptedSystem system;
  system.input = question(MessageKind::Prepare, {.module = {JitOrigin{}, "[jit]"}, .addresses = {1}});
  serve_requests(system);
  CHECK(system.output == encode(MessageKind::Answer, {}));
  CHECK(system.lowered_thread.value() != std::this_thread::get_id());
}

}  // namespace
}  // namespace prof::remote
