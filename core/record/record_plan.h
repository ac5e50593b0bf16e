#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/record/sampling_loop.h"
#include "core/record/wanted.h"

namespace prof {

// What to record, and how. Exactly one of `command`, `pids` and `wanted` is given.
struct RecordPlan {
  std::vector<std::string> command;
  std::vector<Pid> pids;
  std::optional<Wanted> wanted;

  SamplerOptions sampler;
  Schedule schedule;
  std::optional<Nanoseconds> timeout;  // for `wanted`: the longest wait for the first process
  bool with_children = false;          // for `pids`: also their descendants that exist already
  bool kills_command = false;          // once sampling has stopped
  std::vector<std::string> symbol_paths;
  std::vector<std::string> named_modules;  // see RecordingInfo

  // In words, for a recording that has no command.
  std::string target() const;
};

}  // namespace prof
