#include "core/record/map_requests/jvm_request.h"

#include <fmt/core.h>

#include <charconv>

#include "core/base/text/printable.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

constexpr int first_version_with_command = 16;

// A text counter's value follows its name and a NUL.
std::string_view counter(std::string_view counters, std::string_view name) {
  const std::size_t at = counters.find(std::string(name) + '\0');
  if (at == std::string_view::npos) return {};
  const std::string_view rest = counters.substr(at + name.size() + 1);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::optional<std::string> reason_not_to_signal(const JvmFacts& jvm) {
  if (!jvm.catches_quit) return "it does not catch SIGQUIT, which would end it";
  if (!jvm.is_started_by_launcher) return "it is inside another program, which may have its own use for SIGQUIT";
  if (jvm.is_stopped) return "it is stopped";

  const std::string_view capabilities = counter(jvm.counters, "sun.rt.jvmCapabilities");
  if (capabilities.empty()) return "it has no hsperfdata file, which would show whether it allows attaching";
  if (!capabilities.starts_with('1')) return "it was started with -XX:+DisableAttachMechanism";

  const std::string_view text = counter(jvm.counters, "java.property.java.vm.specification.version");
  int version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  if (version < first_version_with_command) return fmt::format("that needs Java {}", first_version_with_command);
  return std::nullopt;
}

// The protocol's version, the operation, and always three arguments.
std::string jvm_perf_map_command() { return std::string("1\0jcmd\0Compiler.perfmap\0\0\0"sv); }

// A status on a line of its own, and then the command's output.
std::optional<std::string> jvm_failure(std::string_view answer) {
  if (answer.starts_with("0\n")) return std::nullopt;
  constexpr std::size_t longest = 200;
  const std::string_view text = answer.substr(answer.find('\n') + 1, longest);
  return text.empty() ? "it gave no answer" : "it answered: " + printable(text.substr(0, text.find('\n')));
}

}  // namespace prof
