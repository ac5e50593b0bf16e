#include "symbolize/remote/helper_pool.h"

#include "core/store/symbol_records.h"
#include "tests/support/catch.h"
#include "tests/support/manual_time.h"

namespace prof::remote {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

SymbolRequest request_for(const std::string& path, std::vector<std::uint64_t> addresses = {1}) {
  return {.module = {ElfOrigin{.build_id = "ab"}, path}, .addresses = std::move(addresses)};
}

std::string answer_from(const std::string& source) {
  ByteWriter body;
  store::encode(body, ModuleSymbols{.status = SymbolStatus::Full, .source = source});
  return encode(MessageKind::Answer, body.data());
}

// What a helper does when it gets a request. After writing, it either waits for the next or crashes.
struct Reaction {
  std::string writes;
  bool crashes = false;
};

// Makes a pool whose helpers follow a script, and logs what they are sent, as "HELPER KIND BODY".
class Bench final : public PoolObserver {
 public:
  // By default, helper N answers a Resolve with names whose source is "helper N".
  Reaction on_prepare{encode(MessageKind::Answer, {})};
  std::optional<Reaction> on_resolve;
  bool crashes_on_debug_information = false;
  PoolOptions options{.start_helper = [this] { return std::make_unique<Helper>(*this); }, .wait_for_prepared = 1h};
  test::ManualTime time;
  Lines observed;
  std::atomic<int> started = 0;
  std::atomic<int> alive = 0;

  // Waits until the log has that many lines.
  Lines log(std::size_t lines = 0) {
    std::unique_lock lock(mutex_);
    logged_.wait(lock, [&] { return log_.size() >= lines; });
    return log_;
  }

  HelperPool pool() { return {options, *this, time}; }

  void on_progress(std::string_view line) override { observed.emplace_back(line); }
  void on_answer() override { observed.emplace_back("answered"); }

 private:
  class Helper final : public HelperProcess {
   public:
    explicit Helper(Bench& bench) : bench_(bench), name_(std::to_string(++bench.started)) { ++bench.alive; }
    ~Helper() override { --bench_.alive; }

    void kill() override { reaction_ = {}; }

    void send(std::string_view bytes) override {
      std::string received(bytes);
      while (const std::optional<Message> message = take_message(received)) {
        if (message->kind == MessageKind::UnreachableServer) {
          bench_.add_to_log(name_ + " unreachable " + message->body);
          continue;
        }
        is_resolving_ = message->kind == MessageKind::Resolve;
        reaction_ =
            is_resolving_ ? bench_.on_resolve.value_or(Reaction{answer_from("helper " + name_)}) : bench_.on_prepare;
        ByteReader body(message->body);
        const SymbolRequest request = store::decode_symbol_request(body);
        if (bench_.crashes_on_debug_information && request.depth == ReadingDepth::DebugInformation)
          reaction_ = {.crashes = true};
        bench_.add_to_log(name_ +
                          (is_resolving_                           ? " resolve "
                           : message->kind == MessageKind::Prepare ? " prepare "
                                                                   : " prepare slowly ") +
                          request.module.path + " at " + std::to_string(request.addresses.back()));
      }
    }

    // A pipe may split a message anywhere, so this gives one byte at a time. A silent Resolve lets a second pass.
    bool receive(std::string& output) override {
      if (reaction_.writes.empty()) {
        if (is_resolving_) bench_.time.pass(1s);
        std::this_thread::yield();
        return !reaction_.crashes;
      }
      output += reaction_.writes.front();
      reaction_.writes.erase(0, 1);
      return true;
    }

    std::string ending() override { return "crashed with signal 11"; }

   private:
    Bench& bench_;
    std::string name_;
    Reaction reaction_;
    bool is_resolving_ = false;
  };

  void add_to_log(std::string line) {
    const std::lock_guard lock(mutex_);
    log_.push_back(std::move(line));
    logged_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable logged_;
  Lines log_;
};

std::string failure_of(const std::optional<ModuleSymbols>& symbols) {
  REQUIRE(symbols);
  CHECK(symbols->status == SymbolStatus::Missing);
  REQUIRE(symbols->tried.size() == 1);
  return symbols->tried.front().path + ": " + symbols->tried.front().reason;
}

TEST_CASE("each module is named by a helper of its own, which then ends") {
  Bench bench;
  HelperPool pool = bench.pool();
  CHECK(pool.resolve(request_for("/a")).value().source == "helper 1");
  CHECK(pool.resolve(request_for("/b")).value().source == "helper 2");
  CHECK(bench.log() == Lines{"1 resolve /a at 1", "2 resolve /b at 1"});
  CHECK(bench.alive == 0);
}

TEST_CASE("a helper's progress goes to the observer") {
  Bench bench;
  bench.on_resolve = {encode(MessageKind::Progress, "1 MB") + encode(MessageKind::Progress, "2 MB") + answer_from("")};
  bench.pool().resolve(request_for("/a"));
  CHECK(bench.observed == Lines{"1 MB", "2 MB", "answered"});
}

TEST_CASE("a server that one helper could not reach is named to the next") {
  Bench bench;
  bench.on_resolve = {encode(MessageKind::UnreachableServer, "https://a.example") + answer_from("")};
  HelperPool pool = bench.pool();
  pool.resolve(request_for("/a"));
  pool.resolve(request_for("/b"));
  CHECK(bench.log() == Lines{"1 resolve /a at 1", "2 unreachable https://a.example", "2 resolve /b at 1"});
}

TEST_CASE("a helper that crashes, even in the middle of its answer, costs only its own module's names") {
  Bench bench;
  bench.on_resolve = {.writes = answer_from("lost").substr(0, GENERATE(0, 3, 12)), .crashes = true};
  HelperPool pool = bench.pool();
  CHECK(failure_of(pool.resolve(request_for("/a"))) == "/a: the reader of its symbols crashed with signal 11");
  bench.on_resolve.reset();
  CHECK(pool.resolve(request_for("/b")).value().source == "helper 4");
}

TEST_CASE("after debug information has crashed its reader, the symbol table still gives names") {
  Bench bench;
  bench.crashes_on_debug_information = true;
  const ModuleSymbols symbols = bench.pool().resolve(request_for("/a")).value();
  CHECK(symbols.source == "helper 2");
  CHECK_THAT(symbols.advice, Contains("crashed with signal 11"));
}

TEST_CASE("an answer that cannot be decoded is reported in the result") {
  Bench bench;
  bench.on_resolve = {encode(MessageKind::Answer, "")};
  CHECK_THAT(failure_of(bench.pool().resolve(request_for("/a"))), StartsWith("/a: "));
}

TEST_CASE("a helper that cannot be started is reported in the result") {
  Bench bench;
  bench.options.start_helper = []() -> std::unique_ptr<HelperProcess> { throw Error("no more processes"); };
  HelperPool pool = bench.pool();
  pool.prepare(request_for("/a"));
  CHECK(failure_of(pool.resolve(request_for("/a"))) == "/a: no more processes");
  CHECK_THAT(pool.resolve(request_for("/a")).value().advice, !Contains("damaged"));
}

TEST_CASE("a helper that hangs is ended after ten minutes") {
  Bench bench;
  bench.on_resolve = Reaction{};
  const TimePoint start = bench.time.now();
  CHECK(failure_of(bench.pool().resolve(request_for("/a"))) ==
        "/a: its symbols were still being read after ten minutes");
  CHECK(bench.time.now() - start == 10min + 1s);
  CHECK(bench.alive == 0);
}

TEST_CASE("an interrupt ends the helper and gives no verdict, so that names can be sought again") {
  Bench bench;
  bench.on_resolve = Reaction{};
  const TimePoint interrupt = bench.time.now() + 3s;
  bench.options.interrupted = [&] { return bench.time.now() >= interrupt; };
  HelperPool pool = bench.pool();
  CHECK_FALSE(pool.resolve(request_for("/a")).has_value());
  CHECK(bench.time.now() == interrupt);
  CHECK(bench.alive == 0);
}

TEST_CASE("the helper that prepared a module gets its new addresses, and then resolves it") {
  Bench bench;
  HelperPool pool = bench.pool();
  pool.prepare(request_for("/a", {1}));
  bench.log(1);
  pool.prepare(request_for("/a", {1, 2}));
  bench.log(2);
  CHECK(pool.resolve(request_for("/a", {1, 2, 3})).value().source == "helper 1");
  CHECK(bench.log() == Lines{"1 prepare /a at 1", "1 prepare /a at 2", "1 resolve /a at 3"});
}

// Preparing is done in order, so once a later request is in the log, an earlier one that is not there never will be.
TEST_CASE("a request that has not changed is not prepared again") {
  Bench bench;
  HelperPool pool = bench.pool();
  pool.prepare(request_for("/a"));
  bench.log(1);
  pool.prepare(request_for("/a"));
  pool.prepare(request_for("/b"));
  CHECK(bench.log(2) == Lines{"1 prepare /a at 1", "2 prepare /b at 1"});
}

TEST_CASE("PE modules and perf maps are not prepared") {
  Bench bench;
  HelperPool pool = bench.pool();
  pool.prepare({.module = {PeOrigin{}, "a.dll"}, .addresses = {1}});
  pool.prepare({.module = {JitOrigin{}, "[jit]"}, .addresses = {1}});
  pool.prepare({.module = {KernelOrigin{}, "[kernel]"}, .addresses = {1}});
  CHECK(bench.log(1) == Lines{"1 prepare [kernel] at 1"});
}

TEST_CASE("only the first few modules are prepared, and their helpers end with the pool") {
  Bench bench;
  bench.options.most_prepared = 2;
  {
    HelperPool pool = bench.pool();
    for (const char* path : {"/a", "/b", "/c"}) pool.prepare(request_for(path));
    bench.log(2);
    pool.prepare(request_for("/b", {2}));
    CHECK(bench.log(3) == Lines{"1 prepare /a at 1", "2 prepare /b at 1", "2 prepare /b at 2"});
    CHECK(bench.alive == 2);
  }
  CHECK(bench.alive == 0);
}

TEST_CASE("a helper that gets no idle core is replaced by one with a small share") {
  Bench bench;
  bench.on_prepare = {};
  HelperPool pool = bench.pool();
  pool.prepare(request_for("/a"));
  bench.log(1);
  bench.time.pass(3s);
  CHECK(bench.log(2) == Lines{"1 prepare /a at 1", "2 prepare slowly /a at 1"});
  CHECK(bench.alive == 1);
}

TEST_CASE("a helper that crashed while preparing is replaced") {
  Bench bench;
  bench.on_prepare = {.crashes = true};
  HelperPool pool = bench.pool();
  pool.prepare(request_for("/a"));
  bench.log(1);
  CHECK(pool.resolve(request_for("/a")).value().source == "helper 2");
}

TEST_CASE("a helper that never finishes preparing holds up neither the names nor the end of the pool") {
  Bench bench;
  bench.on_prepare = {};
  bench.options.wait_for_prepared = {};
  {
    HelperPool pool = bench.pool();
    pool.prepare(request_for("/a"));
    bench.log(1);
    CHECK(pool.resolve(request_for("/a")).value().source == "helper 2");
  }
  CHECK(bench.alive == 0);
}

}  // namespace
}  // namespace prof::remote
