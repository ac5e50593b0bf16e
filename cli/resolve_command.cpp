#include <memory>

#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "core/store/symbol_records.h"
#include "platform/downloader.h"
#include "platform/terminal.h"
#include "symbolize/resolve.h"

namespace prof::cli {
namespace {

using Message = ChildSymbolizer::Message;

void send(Message kind, std::string_view text) {
  ByteWriter out;
  out.fixed(kind);
  out.fixed(std::uint64_t{text.size()});
  out.bytes(text);
  print(out.data());
}

int run(const std::vector<std::string>& unreachable_servers) {
  const std::string input = platform::read_standard_input();
  ByteReader request(input);
  platform::Downloader downloader({unreachable_servers.begin(), unreachable_servers.end()},
                                  {[](const std::string& line) { send(Message::Progress, line); },
                                   [](const std::string& server) { send(Message::UnreachableServer, server); }});
  ByteWriter reply;
  store::encode(reply, resolve_symbols(store::decode_symbol_request(request), &downloader));
  send(Message::Symbols, reply.data());
  return 0;
}

}  // namespace

// The other end of ChildSymbolizer.
Command resolve_command() {
  const auto servers = std::make_shared<std::vector<std::string>>();
  return {.name = ChildSymbolizer::command_name, .options = {{"SERVERS", "", "", servers.get()}}, .run = [servers] {
            return run(*servers);
          }};
}

}  // namespace prof::cli
