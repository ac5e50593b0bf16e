#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "core/base/text/printable.h"
#include "core/query/call_graph.h"
#include "core/report/labels.h"

namespace prof {

// An entry's name as gprof's layouts write it, up to its index.
struct GprofName {
  std::string flat;      // in the flat profile
  std::string in_graph;  // in the call graph, where a member of a cycle is marked as one: "f <cycle 1>"
};

inline std::vector<GprofName> gprof_names(const Selection& selection, const CallGraph& graph, bool full_names) {
  const Labels labels(selection, full_names);
  std::vector<GprofName> names;
  for (const CallGraph::Entry& entry : graph.entries) {
    if (!entry.function) {
      names.push_back({.in_graph = fmt::format("<cycle {} as a whole>", entry.cycle)});
      continue;
    }
    std::string name = labels.function(*entry.function);
    const std::string module = labels.module(selection.functions()[*entry.function].module);
    if (entry.is_external && !module.empty()) name += fmt::format(" (in {})", module);
    name = printable(name);
    names.push_back({name, entry.cycle == 0 ? name : fmt::format("{} <cycle {}>", name, entry.cycle)});
  }
  return names;
}

}  // namespace prof
