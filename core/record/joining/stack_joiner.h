#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/flat_map.h"
#include "core/profile/interner.h"
#include "core/record/thread_snapshot.h"

namespace prof {

// Interns one thread's stacks, and finds the missing callers of one that was deeper than its copy.
// It joins such a stack to the thread's last whole one only at a frame that both have at the same stack address, only
// if the bytes that both copies have from there on are the same, and only if no stack has ever gone on differently from
// that frame. This is still an inference: the outer callers could have changed and left no trace in those bytes.
class StackJoiner {
 public:
  struct Link {
    Frame frame;
    std::uint64_t stack_pointer = 0;

    bool operator==(const Link&) const = default;
  };
  struct Result {
    StackId stack{};
    std::uint32_t joined_after = 0;  // as in Sample
  };

  // The links are outermost first.
  Result add(Interner& interner, std::span<const Link> links, bool is_whole, const ThreadSnapshot& thread);

 private:
  struct Known {
    Link link;
    StackId stack{};
  };
  struct Joint {
    std::size_t in_known = 0;
    std::size_t in_links = 0;
  };

  std::optional<Joint> find_joint(std::span<const Link> links, std::uint64_t rsp, std::string_view bytes) const;
  StackId extend(Interner& interner, std::size_t kept, std::span<const Link> links);
  static std::uint64_t key_of(const Link& link) {
    return link.stack_pointer * 0x9e3779b97f4a7c15 ^ link.frame.address ^
           std::uint64_t{number(link.frame.module)} << 48;
  }

  // The last stack that was whole or joined, outermost first, and the thread's stack memory as last seen.
  std::vector<Known> known_;
  std::uint64_t bytes_start_ = 0;
  std::string bytes_;
  bool has_been_too_deep_ = false;  // until then no bytes are kept, as most threads never need them
  // The callers of each link that has been seen; truncated_root once they have differed.
  FlatMap<std::uint64_t, StackId> callers_;
};

}  // namespace prof
