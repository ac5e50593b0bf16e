#include "symbolize/remote/messages.h"

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"

namespace prof::remote {

std::string encode(MessageKind kind, std::string_view body) {
  ByteWriter out;
  out.fixed(kind);
  out.fixed(std::uint64_t{body.size()});
  out.bytes(body);
  return out.data();
}

MessageHeader decode_header(std::string_view bytes) {
  ByteReader in(bytes);
  return {in.fixed<MessageKind>(), in.fixed<std::uint64_t>()};
}

std::optional<Message> read_message(const std::function<std::string(std::size_t)>& read) {
  const std::string bytes = read(MessageHeader::size);
  if (bytes.empty()) return std::nullopt;
  const MessageHeader header = decode_header(bytes);
  return Message{header.kind, read(header.body_size)};
}

std::optional<Message> take_message(std::string& received) {
  if (received.size() < MessageHeader::size) return std::nullopt;
  const MessageHeader header = decode_header(received);
  if (header.body_size > received.size() - MessageHeader::size) return std::nullopt;
  Message message{header.kind, received.substr(MessageHeader::size, header.body_size)};
  received.erase(0, MessageHeader::size + header.body_size);
  return message;
}

}  // namespace prof::remote
