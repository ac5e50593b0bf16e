#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "core/store/symbol_records.h"
#include "platform/terminal.h"
#include "symbolize/resolve.h"

namespace prof::cli {

// The other end of ChildSymbolizer.
Command resolve_command() {
  return {.name = ChildSymbolizer::command_name, .run = [] {
            const std::string input = platform::read_standard_input();
            ByteReader request(input);
            ByteWriter reply;
            store::encode(reply, resolve_symbols(store::decode_symbol_request(request)));
            print(reply.data());
            return 0;
          }};
}

}  // namespace prof::cli
