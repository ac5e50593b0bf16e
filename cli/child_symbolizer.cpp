#include "cli/child_symbolizer.h"

#include <chrono>

#include "core/store/symbol_records.h"
#include "core/text/printable.h"
#include "platform/run_self.h"

namespace prof::cli {

// Leaves a message that has not come in full.
void ChildSymbolizer::take_messages(std::string& output, std::string& symbols) {
  const std::lock_guard lock(mutex_);
  for (std::uint64_t size = 0; output.size() > sizeof size; output.erase(0, 1 + sizeof size + size)) {
    ByteReader in(output);
    const auto kind = in.fixed<Message>();
    size = in.fixed<std::uint64_t>();
    if (size > in.remaining()) return;
    const std::string_view text = in.bytes(size);
    if (kind == Message::Progress) line_.show("prof: " + printable(text));
    if (kind == Message::UnreachableServer) unreachable_servers_.emplace(text);
    if (kind != Message::Symbols) continue;
    symbols = text;
    line_.clear();
  }
}

std::optional<ModuleSymbols> ChildSymbolizer::resolve(const SymbolRequest& request) {
  const auto failed = [&](const std::string& reason) {
    return ModuleSymbols{
        .tried = {{request.module.path, reason}},
        .advice = "its binary or debug file is corrupt or too large: replace it, then run `prof symbols --update`"};
  };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
  const auto is_late = [&] { return std::chrono::steady_clock::now() > deadline; };

  ByteWriter input;
  store::encode(input, request);
  std::vector<std::string> arguments{command_name};
  {
    const std::lock_guard lock(mutex_);
    arguments.insert(arguments.end(), unreachable_servers_.begin(), unreachable_servers_.end());
  }
  try {
    std::string symbols;
    platform::ChildResult result = platform::run_self(arguments, input.data(), [&](std::string& output) {
      take_messages(output, symbols);
      return interrupted_() || is_late();
    });
    take_messages(result.output, symbols);
    if (result.abandoned && !is_late()) return std::nullopt;
    if (result.abandoned) return failed("its symbols were still being read after ten minutes");
    if (!result.failure.empty()) return failed("the reader of its symbols " + result.failure);
    ByteReader output(symbols);
    return store::decode_symbols(output);
  } catch (const Error& error) {
    return failed(error.what());
  }
}

}  // namespace prof::cli
