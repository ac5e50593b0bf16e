#include "core/record/map_requests/dotnet_request.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/base/text/printable.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "DOTNET_IPC_V1\0"sv;
constexpr std::uint16_t header_size = 20;
constexpr std::string_view command_ok = "\xff\0"sv;
constexpr std::uint32_t only_perf_map = 3;  // a jitdump would be a copy of all its code

// Throws Error for a refusal too.
ByteReader body_of(std::string_view answer) {
  ByteReader in(answer);
  if (in.bytes(magic.size()) != magic) throw Error("it is no answer");
  in.fixed<std::uint16_t>();  // the size
  if (in.bytes(command_ok.size()) != command_ok) throw Error("it is a refusal");
  in.fixed<std::uint16_t>();  // reserved
  return in;
}

// UTF-16, with a NUL at its end.
std::string_view take_text(ByteReader& in) { return in.bytes(std::uint64_t{2} * in.fixed<std::uint32_t>()); }

}  // namespace

std::string dotnet_message(DotnetCommand command) {
  ByteWriter body;
  if (command == DotnetCommand::EnablePerfMap) body.fixed(only_perf_map);
  ByteWriter out;
  out.bytes(magic);
  out.fixed(static_cast<std::uint16_t>(header_size + body.data().size()));
  out.fixed(static_cast<std::uint8_t>(static_cast<std::uint16_t>(command) >> 8));
  out.fixed(static_cast<std::uint8_t>(command));
  out.fixed(std::uint16_t{0});
  out.bytes(body.data());
  return out.data();
}

bool has_dotnet_succeeded(std::string_view answer) {
  try {
    return body_of(answer).fixed<std::uint32_t>() == 0;
  } catch (const Error&) {
    return false;
  }
}

std::string dotnet_version_in(std::string_view answer) {
  try {
    ByteReader in = body_of(answer);
    constexpr std::size_t id_and_cookie = 24;
    constexpr int texts_before_version = 4;  // the command line, system, architecture and first assembly
    in.bytes(id_and_cookie);
    for (int skipped = 0; skipped < texts_before_version; ++skipped) take_text(in);
    std::string version;  // it is ASCII
    for (ByteReader text(take_text(in)); text.remaining() > 2;) version += static_cast<char>(text.fixed<char16_t>());
    return printable(version.substr(0, version.find('+')));
  } catch (const Error&) {
    return {};
  }
}

std::optional<std::string> reason_not_to_ask(std::string_view dotnet_version) {
  using Version = std::array<int, 3>;
  Version version{};
  const char* next = dotnet_version.data();
  const char* const end = next + dotnet_version.size();
  for (int& part : version) {
    next = std::from_chars(next, end, part).ptr;
    if (next != end && *next == '.') ++next;
  }
  if (version < Version{8}) return "that needs .NET 8";
  // From 10.0, logging a stub could deadlock with a garbage collection (dotnet/runtime#128401).
  constexpr Version surely_fixed{10, 0, 11};
  const bool is_preview = next != end;
  if (version >= Version{10} && (version < surely_fixed || is_preview))
    return fmt::format("keeping one can deadlock .NET {}; 10.0.11 has the fix", dotnet_version);
  return std::nullopt;
}

}  // namespace prof
