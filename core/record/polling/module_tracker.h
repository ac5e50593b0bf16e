#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/record/polling/polling_context.h"

namespace prof {

// Tells the recorder of one process's modules, by comparing one listing with the next, so that a sample gets the right
// name or none.
// While the modules stay the same, samples are held until the listing that follows them. If that shows a change, it is
// not known whether each sample came before or after it, so whatever has gone or come is absent for those samples.
// After a change there may be more, too quick for listings to follow. For a while each stop then reads the module mark
// while its thread is held, and its sample is bound only to the list that has that mark.
class ModuleTracker {
 public:
  enum class Program { Same, New };

  ModuleTracker(Pid pid, PolledProcess& process, PollingContext& context);

  // False while a module mark shows that the loader has not begun, so that there is no module to bind a frame to.
  bool is_ready() const { return !context_.traits.has_cheap_module_mark || !regions_.empty(); }

  bool wants_marks() const { return context_.time.now() < wants_marks_until_; }
  // Whether modules have come since the last call.
  bool take_has_grown() { return std::exchange(has_grown_, false); }
  // It knows the latest modules. Null unless an interpreter's frames are wanted.
  const std::shared_ptr<InterpreterReader>& interpreter() const { return interpreter_; }
  // How long the last listing took.
  Nanoseconds listing_cost() const { return listing_cost_; }

  // Checks the modules, and pushes the held events in their place among the changes. It leaves `held` empty.
  // After a new program, the recorder has forgotten the process's threads.
  Program publish(std::vector<Event>& held);
  // Likewise, but leaves the recorder with only those modules that were surely there when the mark was read. The
  // sample that came with it must then be released at once.
  Program publish_for_mark(const std::string& mark, std::vector<Event>& held);
  // Pushes them without a check, because the process has gone.
  void release(std::vector<Event>& held);

 private:
  std::optional<ModuleList> list_if_changed();
  ModuleList lasting_modules() const;
  void tell_interpreter_reader();
  void replace_regions(std::vector<CodeRegion> regions, std::vector<Event>& held);

  Pid pid_;
  PolledProcess& process_;
  PollingContext& context_;
  std::optional<std::string> program_path_;
  std::vector<CodeRegion> regions_;  // by address
  ModuleList last_list_;
  bool is_reduced_ = true;  // `regions_` is not all of that list
  bool has_grown_ = false;
  Nanoseconds listing_cost_{};
  TimePoint wants_marks_until_;
  Chore relisting_;
  std::shared_ptr<InterpreterReader> interpreter_;
};

}  // namespace prof
