#pragma once

#include <functional>
#include <utility>

#include "core/record/symbolizer.h"

namespace prof::cli {

// Reads each module's debug files in a prof of its own, so that a file that crashes or hangs LLVM costs only that
// module's names.
class ChildSymbolizer final : public Symbolizer {
 public:
  static constexpr const char* command_name = "internal-resolve";

  // `interrupted` is asked from several threads while children run.
  explicit ChildSymbolizer(std::function<bool()> interrupted = [] { return false; })
      : interrupted_(std::move(interrupted)) {}

  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override;

 private:
  std::function<bool()> interrupted_;
};

}  // namespace prof::cli
