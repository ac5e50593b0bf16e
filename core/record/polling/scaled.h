#pragma once

#include "core/base/clock.h"

namespace prof {

inline Nanoseconds scaled(Nanoseconds time, double factor) {
  return std::chrono::duration_cast<Nanoseconds>(time * factor);
}

}  // namespace prof
