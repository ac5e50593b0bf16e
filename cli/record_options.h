#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/open_recording.h"
#include "core/record/sampling_loop.h"
#include "core/record/target_finder.h"

namespace prof::cli {

// What to record, checked. Exactly one of `command`, `pids` and `wanted` is given.
struct RecordPlan {
  std::vector<std::string> command;
  std::vector<Pid> pids;
  std::optional<Wanted> wanted;
  SamplerOptions sampler;
  Schedule schedule;

  // In words, for a recording that has no command.
  std::string target() const;
};

// The arguments of `prof record`, as typed.
struct RecordOptions {
  std::string output = default_recording;
  std::optional<std::int64_t> rate_hz;
  std::optional<double> duration_seconds;
  std::optional<double> delay_seconds;
  bool kill = false;
  bool paused = false;
  bool wall = false;
  bool all = false;
  std::string sampler = "auto";
  std::vector<std::string> pid_lists;
  Wanted wanted;
  std::vector<std::string> counted_modules;
  std::vector<std::string> timed_modules;
  std::vector<std::string> functions;
  std::vector<std::string> symbol_paths;
  std::vector<std::string> command;

  // These point into this object.
  std::vector<Option> options();

  // Throws Error for bad usage.
  RecordPlan plan() const;
};

}  // namespace prof::cli
