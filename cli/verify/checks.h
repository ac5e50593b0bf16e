#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "cli/verify/known_run.h"

namespace prof::cli {

// One figure of a known program's profile, beside what it should be.
struct Check {
  enum class Unit { Share, Seconds, Count };

  std::string name;
  Unit unit{};
  double expected = 0;
  double measured = 0;
  double tolerance = 0;  // it grows where the samples are few
  double unseen = 0;     // the part of `measured` that no sample saw

  bool has_passed() const { return std::abs(measured - expected) <= tolerance; }
};

// One recording, and the checks of it. It throws Error if the recording fails.
struct Experiment {
  std::string name;
  std::function<std::vector<Check>(KnownRecorder& recorder, const std::vector<std::string>& sampler_options)> run;
};

// Those for each sampler.
std::vector<Experiment> sampling_experiments();
Experiment counting_experiment();

}  // namespace prof::cli
