#pragma once

#include "core/record/sampler.h"
#include "core/report/view.h"

namespace prof::cli {

// `prof doctor --verify`: profiles the known programs with that sampler, or with each that works here, and prints what
// was expected beside what was measured. Returns whether all agree.
bool verify(SamplerOptions::Method method, Format format);

}  // namespace prof::cli
