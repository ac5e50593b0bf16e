#include "platform/linux/sampling/live_stacks.h"

#include <algorithm>
#include <map>

#include "core/base/address_range.h"
#include "core/base/clock.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/process_memory.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t largest_read = 8 << 20;  // the usual limit of a stack
// Listing a process's mappings costs more than reading a stack, and a stack's base never moves.
constexpr std::chrono::seconds longest_known{1};

class LiveStackReader {
 public:
  std::string operator()(Tid tid, std::uint64_t address) {
    if (Clock::now() - known_since_ > longest_known) {
      stacks_.clear();
      known_since_ = Clock::now();
    }
    AddressRange& stack = stacks_[tid];
    if (!stack.contains(address)) stack = mapping_at(tid, address);
    return stack.contains(address) ? read_stack(tid, address, std::min(stack.end - address, largest_read)) : "";
  }

 private:
  static AddressRange mapping_at(Tid tid, std::uint64_t address) {
    for (const MemoryRegion& region : read_regions(Pid{number(tid)}).value_or(std::vector<MemoryRegion>{})) {
      // Reading a mapping of a file or a device could have effects.
      if (region.inode == 0 && address >= region.start && address < region.end) return {region.start, region.end};
    }
    return {};
  }

  std::map<Tid, AddressRange> stacks_;
  TimePoint known_since_;
};

}  // namespace

ReadLiveStack make_live_stack_reader() { return LiveStackReader(); }

}  // namespace prof::platform
