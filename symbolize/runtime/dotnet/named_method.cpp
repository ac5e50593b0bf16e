#include "symbolize/runtime/dotnet/named_method.h"

#include "core/store/symbol_records.h"

namespace prof {

std::string encode(const MethodQuestion& question) {
  ByteWriter out;
  out.varint(question.address);
  out.varint(question.expects_changes ? 1 : 0);
  return out.data();
}

MethodQuestion decode_method_question(std::string_view bytes) {
  ByteReader in(bytes);
  return {in.varint(), in.varint() != 0};
}

std::string encode(const MethodAnswer& answer) {
  ByteWriter out;
  out.string(answer.failure);
  if (!answer.method) return out.data();
  const NamedMethod& method = *answer.method;
  out.varint(method.code.start);
  out.varint(method.code.end);
  out.varint(method.descriptor);
  out.varint(method.is_dynamic ? 1 : 0);
  out.string(method.assembly.path);
  store::encode(out, method.assembly.verdict);
  out.string(method.function.function);
  out.string(method.function.file.path);
  out.varint(number(method.function.file.checksum_kind));
  out.string(method.function.file.checksum);
  out.varint(method.function.function_line);
  for (const auto& [address, line] : method.lines) {
    out.varint(address);
    out.varint(line);
  }
  return out.data();
}

MethodAnswer decode_method_answer(std::string_view bytes) {
  ByteReader in(bytes);
  MethodAnswer answer{.failure = std::string(in.string())};
  if (in.at_end()) return answer;
  NamedMethod& method = answer.method.emplace();
  method.code = {in.varint(), in.varint()};
  method.descriptor = in.varint();
  method.is_dynamic = in.varint() != 0;
  method.assembly = {std::string(in.string()), store::decode_symbols(in)};
  method.function.function = in.string();
  method.function.file = {std::string(in.string()), static_cast<ChecksumKind>(in.varint(number(ChecksumKind::Sha256))),
                          std::string(in.string())};
  method.function.function_line = in.varint32();
  while (!in.at_end()) {
    const std::uint64_t address = in.varint();
    method.lines[address] = in.varint32();
  }
  return answer;
}

}  // namespace prof
