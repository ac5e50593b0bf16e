#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

// What HelperPool and its helpers say to each other: a kind, a 64-bit size, and that many bytes.
// Both ends are the same build of prof, so this can change freely.
namespace prof::remote {

enum class MessageKind : char {
  // To the helper, which answers each before it reads the next. The body is a SymbolRequest.
  Prepare = 'w',        // at LowPriority::Idle
  PrepareSlowly = 's',  // at LowPriority::Small
  Resolve = 'r',
  // From the helper.
  Progress = 'p',  // a line for the user
  Answer = 'a',    // to Resolve, the ModuleSymbols; to the others, empty
  // Either way, with no answer. The body is the address of a symbol server that is not to be asked again.
  UnreachableServer = 'u',
};

struct Message {
  MessageKind kind{};
  std::string body;
};

std::string encode(MessageKind kind, std::string_view body);

struct MessageHeader {
  static constexpr std::size_t size = sizeof(MessageKind) + sizeof(std::uint64_t);

  MessageKind kind{};
  std::uint64_t body_size = 0;
};

// Throws Error if there are fewer than MessageHeader::size bytes.
MessageHeader decode_header(std::string_view bytes);

// `read` waits for that many bytes, and gives none if the input ends first. Then there is no message.
std::optional<Message> read_message(const std::function<std::string(std::size_t)>& read);

// Removes the first message from what has been received so far. Nothing, and no change, until all of it is there.
std::optional<Message> take_message(std::string& received);

}  // namespace prof::remote
