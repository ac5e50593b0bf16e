#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/profile/profile.h"
#include "core/store/byte_sink.h"

// Made-up profiles, at 1000 Hz.
namespace prof::test {

// Each stack is its frames, outermost first, with semicolons: "main;libfoo.so!f;libfoo.so!g>h:12".
// A frame is MODULE!FUNCTION, or in "host" without that. ">" adds an inlined function, and ":" gives the innermost's
// line. A stack may start with "THREAD@", and then with "...;" if it is cut.
using Stacks = std::vector<std::pair<std::string, int>>;
Profile profile_of(const Stacks& stacks);

// Of three modules and threads, with recursion, inlining and cut stacks.
Stacks random_stacks(std::mt19937& random);

struct MemorySink final : ByteSink {
  std::string bytes;
  void write(std::string_view more) override { bytes += more; }
};
std::string recording_of(const Profile& profile);

}  // namespace prof::test
