#pragma once

#include <map>
#include <string>
#include <tuple>

#include "core/profile/interner.h"

namespace prof {

// Joins recordings end to end. One build of a module is one module wherever it was loaded from, and every process
// stays its own. Events are matched by name. The caller may drop the result's samples after each add().
class Merger {
 public:
  void add(const Profile& part, const std::string& origin);
  // Adds the names, and the counts and latencies if every part had them.
  void finish();

  Profile& result() { return result_; }

 private:
  // A module's names, and an index of them.
  struct Names {
    ModuleSymbols symbols;
    std::map<std::string, SourceFileId> files;
    std::map<std::tuple<std::string, std::uint64_t, std::string>, SymbolId> functions;
  };

  ModuleId module_for(Module module);
  Table<MetricId, MetricId> add_events(const Profile& part);
  static void add_names(Names& names, const ModuleSymbols& part);
  void add_totals(const Profile& part, const std::string& origin);
  void add_calls(const Profile& part, const Table<ModuleId, ModuleId>& modules, const Table<FrameId, FrameId>& frames);
  void finish_latencies();

  Profile result_;
  Interner interner_{result_};
  std::map<ModuleId, Names> names_;
  std::map<FrameId, ProbedFunction> probed_;
  CallCounts calls_;
  std::map<MetricId, std::size_t> parts_with_event_;
  std::size_t parts_ = 0;
  std::size_t parts_with_calls_ = 0;
  std::size_t timed_parts_ = 0;
};

}  // namespace prof
