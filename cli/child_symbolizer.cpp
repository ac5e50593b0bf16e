#include "cli/child_symbolizer.h"

#include <chrono>

#include "core/store/symbol_records.h"
#include "platform/run_self.h"

namespace prof::cli {

std::optional<ModuleSymbols> ChildSymbolizer::resolve(const SymbolRequest& request) {
  const auto failed = [&](const std::string& reason) {
    return ModuleSymbols{.tried = {{request.module.path, reason}}};
  };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  const auto is_late = [&] { return std::chrono::steady_clock::now() > deadline; };

  ByteWriter input;
  store::encode(input, request);
  try {
    const platform::ChildResult result =
        platform::run_self({command_name}, input.data(), [&] { return interrupted_() || is_late(); });
    if (result.abandoned && !is_late()) return std::nullopt;
    if (result.abandoned) return failed("its symbols were still being read after five minutes");
    if (!result.failure.empty()) return failed("the reader of its symbols " + result.failure + ": a file is corrupt");
    ByteReader output(result.output);
    return store::decode_symbols(output);
  } catch (const Error& error) {
    return failed(error.what());
  }
}

}  // namespace prof::cli
