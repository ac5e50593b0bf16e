#pragma once

#include <optional>

#include "core/record/symbolizer.h"
#include "symbolize/locate/module_names.h"

namespace prof {

// Names one module's addresses. It reads debug files in the calling process, which a corrupt one can crash: see
// cli::ChildSymbolizer.
class Resolver {
 public:
  // Reads what resolve() would, but asks no server, and keeps it. Requests may differ in their addresses alone.
  void prepare(const SymbolRequest& request);
  // With a null fetcher, no server is asked.
  ModuleSymbols resolve(const SymbolRequest& request, Fetcher* fetcher = nullptr);

 private:
  void drop_if_changed();

  std::optional<ModuleNames> prepared_;
  std::int64_t source_time_ = 0;
};

}  // namespace prof
