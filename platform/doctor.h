#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/record/sampler.h"

namespace prof::platform {

// One thing that prof can do if the machine lets it.
struct Trial {
  std::string name;
  // Does it for real, changing nothing, and says what it saw. Otherwise throws Error, whose hint is the cure.
  std::function<std::string()> run;
};

std::vector<Trial> trials();

// What both systems' trials share: samples a second prof that keeps busy for a moment.
struct TrialRun {
  std::size_t samples = 0;
  RecordingInfo info;
};
TrialRun sample_busy_child(const std::string& own_program, SamplerOptions::Method method);

std::string try_probes();

// That second prof's argument, and its work.
inline constexpr const char* busy_helper = "internal-busy";
int keep_busy();

}  // namespace prof::platform
