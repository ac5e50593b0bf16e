#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/report/view.h"

// The output of `prof symbols`.
namespace prof {

struct Verdict {
  Module module;
  ModuleSymbols symbols;
  std::optional<double> share;  // of a recording's samples; nothing for a lone binary
  double share_on_stack = 0;
};

std::string symbols_view(const std::vector<Verdict>& verdicts, const ViewOptions& options);
std::string addresses_view(const ModuleSymbols& symbols, const std::vector<std::uint64_t>& addresses,
                           const ViewOptions& options);

}  // namespace prof
