#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/open_recording.h"
#include "core/base/text/choices.h"
#include "core/calls/probe_plan.h"
#include "core/record/record_plan.h"

namespace prof::cli {

Choices<SamplerOptions::Method> samplers();
// Nothing stands for the best that each process allows.
Choices<std::optional<ProbeTechnique>> probe_techniques();

// The arguments of `prof record`, as typed.
struct RecordOptions {
  std::string output = default_recording;
  std::optional<std::int64_t> rate_hz;
  std::optional<double> duration_seconds;
  std::optional<double> delay_seconds;
  std::optional<double> timeout_seconds;
  bool kill = false;
  bool paused = false;
  bool wall = false;
  bool python = false;
  bool all = false;
  bool children = false;
  bool is_offline = false;
  std::string sampler = "auto";
  std::string probes = "auto";
  std::vector<std::string> pid_lists;
  std::vector<std::string> events;
  Wanted wanted;
  std::vector<std::string> counted_modules;
  std::vector<std::string> timed_modules;
  std::vector<std::string> functions;
  std::vector<std::string> excluded_functions;
  std::vector<std::string> symbol_paths;
  std::vector<std::string> command;

  // These point into this object.
  std::vector<Option> options();
  // The parts of those that `prof top` has too. It has a --module of its own.
  std::vector<Option> target_options();
  std::vector<Option> sampling_options();
  Option command_option();

  bool has_target() const { return !command.empty() || !pid_lists.empty() || !wanted.is_everything() || all; }

  // Throws Error for bad usage.
  RecordPlan plan() const;
};

}  // namespace prof::cli
