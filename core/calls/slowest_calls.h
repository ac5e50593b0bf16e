#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "core/profile/calls.h"

namespace prof {

// Keeps the slowest calls of each function, in bounded memory. The more functions have any, the fewer each keeps.
class SlowestCalls {
 public:
  // Probes do not report shorter calls one by one. There are too many, and hardly any has a sample in it.
  static constexpr std::uint64_t shortest_ns = 1000;

  // How many each keeps when that many functions have some.
  static std::size_t room_for_each(std::size_t functions);
  // Cuts a list down to its slowest, and puts those first.
  static void trim(std::vector<TimedCall>& calls, std::size_t room);

  void add(std::size_t function, const TimedCall& call);
  // A call that is shorter than this would not be kept, so it need not be reported.
  std::uint64_t threshold_ns(std::size_t function) const;
  // By function, slowest first. It then starts anew.
  std::map<std::size_t, std::vector<TimedCall>> take();

 private:
  struct Kept {
    std::vector<TimedCall> calls;
    std::uint64_t threshold_ns = shortest_ns;
  };

  std::map<std::size_t, Kept> functions_;
};

}  // namespace prof
