#include "core/query/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/query/function_search.h"
#include "core/query/name_match.h"
#include "core/query/per_call.h"

namespace prof {
namespace {

using NameList = std::vector<std::string> Filter::*;
constexpr std::array<NameList, 5> name_lists{&Filter::modules, &Filter::excluded_modules, &Filter::processes,
                                             &Filter::threads, &Filter::functions};

bool matches(NameList list, const std::string& name, const Functions& functions) {
  Filter alone;
  alone.*list = {name};
  try {
    resolve(alone, functions.profile(), functions);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Splits each "foo,bar" that is no module's own name, as a run may have only one of the two.
std::vector<std::string> single_module_names(const std::vector<std::string>& typed, const Sides& sides) {
  std::vector<std::string> names;
  for (const std::string& text : typed) {
    const auto has_it = [&](const Run& run) { return !modules_named(text, *run.profile).empty(); };
    const std::vector<std::string> parts = module_list(text);
    if (parts.size() < 2 || std::ranges::any_of(sides[0], has_it) || std::ranges::any_of(sides[1], has_it)) {
      names.push_back(text);
    } else {
      names.insert(names.end(), parts.begin(), parts.end());
    }
  }
  return names;
}

// Each run's filter, without the names that match only in other runs. One that matches nowhere stays, to be reported.
std::map<const Run*, Filter> filters_of(const Sides& sides, const Filter& filter) {
  std::map<const Run*, Filter> filters;
  for (const std::vector<Run>& side : sides) {
    for (const Run& run : side) filters.emplace(&run, filter);
  }
  std::map<const Run*, Functions> functions;
  for (const NameList list : name_lists) {
    for (const std::string& name : filter.*list) {
      std::vector<const Run*> lacking;
      for (const auto& [run, own] : filters) {
        if (!matches(list, name, functions.try_emplace(run, *run->profile).first->second)) lacking.push_back(run);
      }
      if (lacking.size() == filters.size()) continue;
      for (const Run* run : lacking) std::erase(filters[run].*list, name);
    }
  }
  // An empty list would keep everything. With its names back, the run's selection says which one it lacks.
  for (auto& [run, own] : filters) {
    for (const NameList list : {&Filter::modules, &Filter::processes, &Filter::threads}) {
      if ((own.*list).empty()) own.*list = filter.*list;
    }
  }
  return filters;
}

Selection& select(const Run& run, const Filter& filter, std::deque<Selection>& selections) {
  try {
    return selections.emplace_back(*run.profile, filter);
  } catch (const Error& error) {
    throw Error(fmt::format("in '{}', {}", run.name, error.what()), error.hint(), error.kind());
  }
}

// A selection has the calls of only the functions that it names, so this takes one of its own.
double calls_in(const Run& run, Filter filter, const std::string& function) {
  filter.functions = {function};
  std::deque<Selection> selections;
  return static_cast<double>(counted_calls_to(function, select(run, filter, selections), run.name));
}

}  // namespace

SelectedRuns::SelectedRuns(Sides sides, const Filter& filter, const std::string& per_function)
    : sides_(std::move(sides)) {
  Filter common = per_function.empty() ? filter : filter_per_call(filter, per_function);
  common.modules = single_module_names(filter.modules, sides_);
  common.excluded_modules = single_module_names(filter.excluded_modules, sides_);
  std::map<const Run*, Filter> filters = filters_of(sides_, common);
  const auto lacks_functions = [&](const Run& run) {
    return !common.functions.empty() && filters[&run].functions.empty();
  };
  for (std::vector<Run>& side : sides_) {
    if (std::ranges::all_of(side, lacks_functions)) filters[&side.front()].functions = common.functions;
    for (Run& run : side) {
      run.event = filter.event;
      if (!lacks_functions(run)) run.selection = &select(run, filters[&run], selections_);
      if (!per_function.empty()) run.work = calls_in(run, filters[&run], per_function);
    }
  }
}

const Selection& first_selection(const std::vector<Run>& side) {
  return *std::ranges::find_if(side, [](const Run& run) { return run.selection != nullptr; })->selection;
}

}  // namespace prof
