#include <future>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/symbol_messages.h"
#include "core/store/symbol_records.h"
#include "platform/downloader.h"
#include "platform/helper_process.h"
#include "platform/terminal.h"
#include "symbolize/resolve.h"

namespace prof::cli {
namespace {

void send(SymbolMessage kind, std::string_view text) { print(encode_message(kind, text)); }

int run() {
  Resolver resolver;
  std::set<std::string> unreachable_servers;
  for (std::string header; !(header = platform::read_standard_input(message_header_size)).empty();) {
    ByteReader fields(header);
    const auto kind = fields.fixed<SymbolMessage>();
    const std::string body = platform::read_standard_input(fields.fixed<std::uint64_t>());
    ByteReader request(body);
    if (kind == SymbolMessage::UnreachableServer) {
      unreachable_servers.insert(body);
    } else if (kind == SymbolMessage::Prepare) {
      // On a thread of its own, because only root may raise a priority again.
      std::async(std::launch::async, [&] {
        platform::lower_thread_priority();
        resolver.prepare(store::decode_symbol_request(request));
      }).get();
      send(SymbolMessage::Answer, {});
    } else {
      platform::Downloader downloader(
          unreachable_servers, {[](const std::string& line) { send(SymbolMessage::Progress, line); },
                                [](const std::string& server) { send(SymbolMessage::UnreachableServer, server); }});
      ByteWriter answer;
      store::encode(answer, resolver.resolve(store::decode_symbol_request(request), &downloader));
      send(SymbolMessage::Answer, answer.data());
    }
  }
  return 0;
}

}  // namespace

// The other end of ChildSymbolizer.
Command resolve_command() { return {.name = resolve_command_name, .run = run}; }

}  // namespace prof::cli
