#include "cli/commands.h"
#include "cli/console.h"
#include "platform/dotnet_runtime.h"
#include "platform/terminal.h"
#include "symbolize/remote/messages.h"
#include "symbolize/runtime/dotnet/method_namer.h"

namespace prof::cli {
namespace {

// The words are the process's ID, its runtime's base and path, and any symbol paths.
int run(const std::vector<std::string>& words) {
  if (words.size() < 3) throw Error("this command is only for prof's own use", "", ErrorKind::Usage);
  const auto send = [](const MethodAnswer& answer) {
    print(remote::encode(remote::MessageKind::Answer, encode(answer)));
  };
  std::unique_ptr<ManagedRuntime> runtime;
  try {
    runtime = platform::open_dotnet_runtime(static_cast<Pid>(std::stoul(words[0])), std::stoull(words[1]), words[2]);
  } catch (const Error& error) {
    send({.failure = error.what() + (error.hint().empty() ? "" : "; " + error.hint())});
    return 0;
  }
  MethodNamer namer(*runtime, {words.begin() + 3, words.end()});
  while (const std::optional<remote::Message> message = remote::read_message(platform::read_standard_input))
    send({namer.answer(decode_method_question(message->body))});
  return 0;
}

}  // namespace

// The other end of DotnetClient.
Command dotnet_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {
      .name = dotnet_command_name, .options = {{"WORDS", "", "", words.get()}}, .run = [words] { return run(*words); }};
}

}  // namespace prof::cli
