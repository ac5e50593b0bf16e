#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/query/functions.h"

namespace prof {

// Which time a selection measures.
enum class Measure { Running, Waiting, Both };

// What the user asked to see, as typed. Filters of one kind are ORed, and different kinds ANDed.
struct Filter {
  std::vector<std::string> modules;
  std::vector<std::string> excluded_modules;
  std::vector<std::string> processes;
  std::vector<std::string> threads;
  std::vector<std::string> functions;
  std::optional<double> from_seconds;
  std::optional<double> to_seconds;
  // Then `functions` keep the samples inside their calls that took longer, whether or not they are on the stack.
  std::optional<Nanoseconds> slower_than;

  // Keeps only the samples that pass through this function, and shows the frames of every module that is not excluded.
  std::string callers_of;

  bool keeps_library_code = true;  // otherwise it is charged to the user's nearest line: see library_code.h
  bool keeps_inlined = true;       // otherwise inlined functions are charged to their hosts
  bool keeps_joins = true;         // otherwise a stack that was joined to an earlier one shows as cut
  bool keeps_uncounted = true;     // otherwise samples in a probed module count only where its calls were counted
  // When set, other samples are dropped. When not, running time is measured, and waiting time is kept beside it.
  std::optional<Measure> measure;
  // Unless it is empty, this event is measured in place of time.
  std::string event;

  // The same choice of code, threads and times for another event or, given no name, for running time.
  Filter with_event(const std::string& name) const;

  // The options that say this, such as "--module foo --from 2".
  std::string text() const;
  // Throws Error for options that make no sense together.
  void check() const;
};

// What a selection does with the samples of one metric.
enum class MetricRole : std::uint8_t {
  Dropped,
  Measured,       // they add up to Cost::value, so all the metrics that have this role must share a unit
  WaitingBeside,  // they add up to Cost::waiting_beside
};

// What a filter's names mean in one profile.
struct ResolvedFilter {
  Table<ModuleId, bool> chosen_modules;  // all of them when no --module was given
  Table<ModuleId, bool> excluded_modules;
  Table<ThreadId, bool> threads;
  Table<FunctionId, bool> functions;  // none when no --function was given
  Table<MetricId, MetricRole> metrics;
  Table<FunctionId, bool> callees;  // those whose callers are asked for
  std::optional<MetricId> event;
};

// Throws Error, listing the nearest names, for one that matches nothing.
ResolvedFilter resolve(const Filter& filter, const Profile& profile, const Functions& functions);

// The functions that a typed name means, among those of the chosen modules if any of them matches.
std::vector<FunctionId> find_functions(const std::string& typed, const Functions& functions,
                                       const Table<ModuleId, bool>& chosen_modules);

}  // namespace prof
