// What comes down the pipe between the symbolizer's pool and a helper, whose memory a corrupt debug file may have
// damaged.

#include <cstdlib>

#include "core/store/symbol_records.h"
#include "symbolize/remote/messages.h"
#include "symbolize/runtime/dotnet/named_method.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  std::string received(bytes);
  std::string taken;
  while (const std::optional<remote::Message> message = remote::take_message(received)) {
    taken += remote::encode(message->kind, message->body);
    if (taken + received != bytes) std::abort();
    ByteReader body(message->body);
    if (message->kind == remote::MessageKind::Progress) decode_method_answer(message->body);
    if (message->kind == remote::MessageKind::Answer) store::decode_symbols(body);
    if (message->kind == remote::MessageKind::Resolve) store::decode_symbol_request(body);
  }
}
