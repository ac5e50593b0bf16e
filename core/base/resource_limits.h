#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace prof {

// What prof may use, perhaps together with its target, as in a container.
struct ResourceLimits {
  std::uint64_t memory_bytes = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t cpus = 1;

  // For samples that wait to be unwound.
  std::size_t backlog_bytes() const { return std::min<std::uint64_t>(256 << 20, memory_bytes / 16); }
  // Threads that may help the recorder to unwind. With fewer than four CPUs, they could only take the target's.
  std::size_t unwinding_helpers() const { return std::min<std::uint64_t>(cpus / 4, 7); }
  // Helpers that read debug files while the target runs, and those that do so at once afterwards.
  std::size_t early_helpers() const { return std::min<std::uint64_t>(8, memory_bytes / memory_for_each_helper); }
  std::size_t helpers_at_once() const {
    return std::clamp<std::uint64_t>(std::min(cpus, memory_bytes / memory_for_each_helper), 1, 4);
  }

  // A helper that has read libc's debug file takes about 80 MB, and most of the memory is the target's.
  static constexpr std::uint64_t memory_for_each_helper = 512 << 20;
};

}  // namespace prof
