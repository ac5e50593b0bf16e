#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/open_recording.h"
#include "core/record/sampler.h"

namespace prof::cli {

// The arguments of `prof record`, as typed.
struct RecordOptions {
  std::string output = default_recording;
  std::optional<std::int64_t> rate_hz;
  std::optional<double> duration_seconds;
  bool kill = false;
  std::vector<std::string> pid_lists;
  std::vector<std::string> symbol_paths;
  std::vector<std::string> command;

  // These point into this object.
  std::vector<Option> options();

  // Throws Error for bad usage.
  SamplerOptions sampler_options() const;
};

}  // namespace prof::cli
