#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cli/operator.h"
#include "cli/record_options.h"
#include "core/calls/call_counter.h"
#include "core/record/target_finder.h"

namespace prof::cli {

// What is being recorded: a command, some processes, or whichever turn out to be wanted.
class Target {
 public:
  // Returns once sampling has started, which may mean waiting for a process. Throws Error if it never does.
  // The counter may be null.
  Target(const RecordPlan& plan, Sampler& sampler, EventQueue& events, Operator& user, CallCounter* counter);

  // Attaches to newcomers, and says whether there is anything left to sample.
  bool keep_going();

  // Null unless prof launched it.
  LaunchedCommand* command() const { return command_; }
  Clock::time_point start() const { return start_; }

 private:
  void wait_for_first(const RecordPlan& plan, Operator& user);
  void tell_of_denials();

  Sampler& sampler_;
  EventQueue& events_;
  LaunchedCommand* command_ = nullptr;
  std::vector<Pid> pids_;  // empty when it goes on until it is stopped
  std::unique_ptr<ProcessDirectory> directory_;
  std::optional<TargetFinder> finder_;
  bool has_told_of_denials_ = false;
  Clock::time_point start_ = Clock::now();
};

}  // namespace prof::cli
