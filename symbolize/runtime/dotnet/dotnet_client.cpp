#include "symbolize/runtime/dotnet/dotnet_client.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "symbolize/remote/messages.h"
#include "symbolize/runtime/loaded_exports.h"

namespace prof {
namespace {

constexpr std::chrono::seconds longest_lookup{10};  // the first also loads the library and checks its signature
constexpr int most_starts = 3;
constexpr int late_lookups_before_note = 20;  // the last samples of any run can have a few

}  // namespace

std::optional<Mapping> DotnetClient::find_runtime(const AddressSpace& space) {
  RemoteMemory memory([&](std::uint64_t address, std::span<char> bytes) { return process_.read(address, bytes); });
  for (const Mapping& mapping : space.mappings()) {
    const std::string name = mapping.source ? lower_case(file_name_of(mapping.source->path())) : "";
    if (name == "coreclr.dll" || name == "clr.dll") return mapping;
    try {
      // A single-file application has the runtime linked in.
      if (name.ends_with(".exe") && find_loaded_export(memory, mapping.start, "DotNetRuntimeInfo")) return mapping;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the process has ended
    }
  }
  return std::nullopt;
}

std::optional<NamedMethod> DotnetClient::method_at(const AddressSpace& space, std::uint64_t address) {
  if (!runtime_ && std::exchange(searched_mappings_, space.mappings().size()) != space.mappings().size())
    runtime_ = find_runtime(space);
  if (has_ended_ && ++late_lookups_ == late_lookups_before_note)
    fail("the process ended while lookups were behind; a longer run, or a lower -F, leaves fewer out");
  while (runtime_ && !is_closed_ && !has_ended_) {
    try {
      MethodAnswer answer = ask(*runtime_, address);
      if (!answer.failure.empty()) fail(answer.failure);
      std::array<char, 1> byte{};
      has_ended_ = !answer.method && !process_.read(runtime_->start, byte);
      return std::move(answer.method);
    } catch (const Error& error) {
      helper_.reset();
      if (starts_ >= most_starts || error.kind() == ErrorKind::Timeout) fail(error.what());
    }
  }
  return std::nullopt;
}

MethodAnswer DotnetClient::ask(const Mapping& runtime, std::uint64_t address) {
  if (!helper_) {
    ++starts_;
    std::vector<std::string> arguments{std::to_string(runtime.start), runtime.source->path()};
    arguments.insert(arguments.end(), symbol_paths_.begin(), symbol_paths_.end());
    helper_ = process_.start_helper(dotnet_command_name, arguments);
  }
  helper_->send(remote::encode(remote::MessageKind::Resolve,
                               encode(MethodQuestion{address, std::exchange(expects_changes_, false)})));
  std::string received;
  for (const TimePoint end = time_.now() + longest_lookup; time_.now() < end;) {
    if (!helper_->receive(received)) throw Error("the helper that runs its data access library " + helper_->ending());
    if (const std::optional<remote::Message> message = remote::take_message(received))
      return decode_method_answer(message->body);
  }
  throw Error(fmt::format("its data access library gave no answer in {} s", longest_lookup.count()), "",
              ErrorKind::Timeout);
}

void DotnetClient::fail(const std::string& reason) {
  failure_ = "some or all of .NET's methods have no names, and are shown as [jit] or as offsets: " + reason;
  close();
}

void DotnetClient::close() {
  helper_.reset();
  is_closed_ = true;
}

std::optional<std::string> DotnetClient::take_failure() {
  if (failure_.empty() || std::exchange(has_told_failure_, true)) return std::nullopt;
  return failure_;
}

std::string DotnetClient::account_of_stubs() const {
  return failure_.empty() ? "these are .NET's own stubs, and methods that were gone before they could be looked up"
                          : failure_;
}

NamedFrame DotnetClient::frame_in(const NamedMethod& method, std::uint64_t address) {
  NamedFrame named{&assemblies_.try_emplace(method.assembly.path, method.assembly).first->second, method.function};
  if (const auto after = method.lines.upper_bound(address); after != method.lines.begin())
    named.frame.line = std::prev(after)->second;
  return named;
}

}  // namespace prof
