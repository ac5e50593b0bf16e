#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/record/polling/polling_context.h"

namespace prof {

// Tells the recorder of one process's modules, by comparing one listing with the next.
// Samples are held until the listing that follows them. If the modules have changed by then, it is not known whether
// that was before or after each sample. So a module that has gone is unmapped before the samples, and one that took
// its place is mapped after them: such a sample gets no name rather than a wrong one. A module that comes and goes
// between two listings is missed.
class ModuleTracker {
 public:
  enum class Program { Same, New };

  ModuleTracker(Pid pid, PolledProcess& process, PollingContext& context);

  // False while a module mark shows that the loader has not begun, so that there is no module to bind a frame to.
  bool is_ready() const { return !context_.traits.has_module_mark || !regions_.empty(); }

  // Checks the modules, and pushes the held events in their place among the changes. It leaves `held` empty.
  // After a new program, the recorder has forgotten the process's threads.
  Program publish(std::vector<Event>& held);
  // Pushes them without a check, because the process has gone.
  void release(std::vector<Event>& held);

 private:
  std::optional<ModuleList> list_if_changed();
  ModuleList lasting_modules() const;
  void replace_regions(std::vector<CodeRegion> regions, std::vector<Event>& held);

  Pid pid_;
  PolledProcess& process_;
  PollingContext& context_;
  std::optional<std::string> program_path_;
  std::vector<CodeRegion> regions_;  // by address
  std::optional<std::string> listed_mark_;
  Chore relisting_;
};

}  // namespace prof
