#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Asking a running .NET process to keep a perf map, by the protocol of its diagnostics socket.
namespace prof {

// The set of commands, and the command's number in it.
enum class DotnetCommand : std::uint16_t { ProcessInfo = 0x0404, EnablePerfMap = 0x0405, DisablePerfMap = 0x0406 };

std::string dotnet_message(DotnetCommand command);
// For the answer to any but ProcessInfo.
bool has_dotnet_succeeded(std::string_view answer);
// The runtime's version, such as "8.0.4", from the answer to ProcessInfo. Empty if that is a refusal or is damaged.
std::string dotnet_version_in(std::string_view answer);

// Nothing if that version can keep a perf map, and is not known to be harmed by that.
std::optional<std::string> reason_not_to_ask(std::string_view dotnet_version);

}  // namespace prof
