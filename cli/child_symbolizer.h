#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "cli/live_line.h"
#include "core/record/symbolizer.h"

namespace prof::cli {

// Reads each module's debug files in a prof of its own, so that a file that crashes or hangs LLVM costs only that
// module's names. Downloads show on the terminal.
class ChildSymbolizer final : public Symbolizer {
 public:
  static constexpr const char* command_name = "internal-resolve";
  // The child writes messages: one of these bytes, a 64-bit size, and that many bytes.
  enum class Message : char { Progress = 'p', UnreachableServer = 'u', Symbols = 's' };

  // `interrupted` is asked from several threads while children run.
  explicit ChildSymbolizer(std::function<bool()> interrupted = [] { return false; })
      : interrupted_(std::move(interrupted)) {}

  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override;

 private:
  void take_messages(std::string& output, std::string& symbols);

  std::function<bool()> interrupted_;
  std::mutex mutex_;
  std::set<std::string> unreachable_servers_;
  LiveLine line_;
};

}  // namespace prof::cli
