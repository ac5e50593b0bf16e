#include "core/calls/patching/stopped_threads.h"

#include <set>

#include "core/base/byte_reader.h"
#include "core/profile/arch.h"

namespace prof {
namespace {

void add_addresses_on_stack(TargetMemory& target, std::uint64_t stack_pointer, AddressRange code,
                            std::set<std::uint64_t>& addresses) {
  constexpr std::uint64_t page_size = 4096;
  constexpr int most_pages = 6;  // a handler's own frames; the interrupted address is just beyond them
  // An address that fits in 32 bits is found in those whichever the size of the stack's words.
  const bool is_low = code.end <= end_of_32_bit_addresses;
  std::uint64_t start = stack_pointer - stack_pointer % sizeof(std::uint64_t);
  for (int page = 0; page < most_pages; ++page) {
    const std::optional<std::string> bytes = target.read(start, page_size - start % page_size);
    if (!bytes) return;
    for (ByteReader in(*bytes); !in.at_end();) {
      const std::uint64_t word = is_low ? in.fixed<std::uint32_t>() : in.fixed<std::uint64_t>();
      if (code.contains(word)) addresses.insert(word);
    }
    start += bytes->size();
  }
}

}  // namespace

StoppedThreads::~StoppedThreads() {
  while (!threads_.empty()) threads_.pop_back();
}

bool StoppedThreads::is_any_in(AddressRange code) const {
  const auto first = instruction_pointers_.lower_bound(code.start);
  return first != instruction_pointers_.end() && code.contains(*first);
}

StoppedThreads stop_all_threads(TargetMemory& target, AddressRange code) {
  StoppedThreads stopped;
  std::set<Tid> ids;
  // A thread that has not been stopped yet can start another, so list them until a pass finds none to stop.
  for (bool has_stopped_more = true; has_stopped_more;) {
    has_stopped_more = false;
    for (std::unique_ptr<TargetThread>& listed : target.threads()) {
      if (ids.contains(listed->id()) || !listed->stop()) continue;
      TargetThread& thread = *stopped.threads_.emplace_back(std::move(listed));
      ids.insert(thread.id());
      has_stopped_more = true;
      if (const std::optional<std::uint64_t> address = thread.instruction_pointer())
        stopped.instruction_pointers_.insert(*address);
      if (code.size() > 0) add_addresses_on_stack(target, thread.stack_pointer(), code, stopped.instruction_pointers_);
    }
  }
  return stopped;
}

}  // namespace prof
