#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/clock.h"

namespace prof {

// Estimates the share of the run that the probes took, as the calls counted times the cost of one.
class ProbeOverhead {
 public:
  // Overloads and instances of a template are added up, since --function chooses them by one name.
  void add_calls(std::string_view function, std::uint64_t calls);
  // The time for which one module of one process had its probes.
  void add_probed_time(Nanoseconds time) { probed_time_ += time; }

  // Nothing unless they took over 10%. It names the most called functions, as many as would bring it back to that.
  std::optional<std::string> warning(std::uint64_t cost_ns) const;

 private:
  std::map<std::string, std::uint64_t> calls_by_name_;
  Nanoseconds probed_time_{};
};

}  // namespace prof
