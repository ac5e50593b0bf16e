#include "core/calls/patching/mailbox.h"

#include <atomic>

namespace prof {

Mailbox::Mailbox(char* memory) : shared_(*reinterpret_cast<stubs::Mailbox*>(memory)) { beat(); }

std::optional<Mailbox::Request> Mailbox::take(std::initializer_list<stubs::Routine> wanted) const {
  for (stubs::Request& request : shared_.requests) {
    const std::atomic_ref posted(request.routine);
    for (const stubs::Routine routine : wanted) {
      std::uint32_t expected = routine;
      if (posted.load() != expected || !posted.compare_exchange_strong(expected, stubs::CountCall)) continue;
      return Request{routine, Pid{static_cast<std::uint32_t>(request.process)},
                     Tid{std::atomic_ref(request.thread).load()}, request.argument, &request.thread};
    }
  }
  return std::nullopt;
}

// The thread may have given up, and the place may be another's by now.
void Mailbox::answer(const Request& request) {
  std::uint32_t waiter = number(request.tid);
  std::atomic_ref(*request.waited_on).compare_exchange_strong(waiter, 0);
}

void Mailbox::beat() const { ++std::atomic_ref(shared_.heartbeat); }
void Mailbox::close() const { std::atomic_ref(shared_.given_up_at) = std::atomic_ref(shared_.heartbeat).load(); }

bool Mailbox::has_missed() const { return std::atomic_ref(shared_.missed).load() != 0; }
void Mailbox::add_missed() const { ++std::atomic_ref(shared_.missed); }

}  // namespace prof
