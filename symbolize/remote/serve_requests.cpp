#include "symbolize/remote/serve_requests.h"

#include <future>

#include "core/store/symbol_records.h"
#include "symbolize/remote/messages.h"
#include "symbolize/resolve.h"

namespace prof::remote {
namespace {

SymbolRequest request_in(const Message& message) {
  ByteReader body(message.body);
  return store::decode_symbol_request(body);
}

// The target is being sampled meanwhile, so this must not take a core from it. The later Resolve needs the usual
// priority, and only root may raise a thread's priority again, so the work gets a thread of its own.
void prepare_at(LowPriority priority, HelperSystem& system, Resolver& resolver, const SymbolRequest& request) {
  std::async(std::launch::async, [&] {
    system.lower_thread_priority(priority);
    resolver.prepare(request);
  }).get();
}

}  // namespace

void serve_requests(HelperSystem& system) {
  const auto send = [&](MessageKind kind, std::string_view body) { system.write(encode(kind, body)); };
  Resolver resolver;
  std::set<std::string> unreachable_servers;
  while (const std::optional<Message> message = read_message([&](std::size_t size) { return system.read(size); })) {
    if (message->kind == MessageKind::UnreachableServer) {
      unreachable_servers.insert(message->body);
    } else if (message->kind == MessageKind::Prepare || message->kind == MessageKind::PrepareSlowly) {
      prepare_at(message->kind == MessageKind::Prepare ? LowPriority::Idle : LowPriority::Small, system, resolver,
                 request_in(*message));
      send(MessageKind::Answer, {});
    } else {
      const std::unique_ptr<Fetcher> fetcher = system.make_fetcher(
          unreachable_servers, [&](const std::string& line) { send(MessageKind::Progress, line); },
          [&](const std::string& server) { send(MessageKind::UnreachableServer, server); });
      ByteWriter answer;
      store::encode(answer, resolver.resolve(request_in(*message), fetcher.get()));
      send(MessageKind::Answer, answer.data());
    }
  }
}

}  // namespace prof::remote
