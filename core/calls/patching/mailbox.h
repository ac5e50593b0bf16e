#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "core/calls/patching/stub_layout.h"
#include "core/profile/ids.h"

namespace prof {

// prof's side of the memory in which held threads ask it to look at their processes. Any thread may use it.
// Whatever a request says comes from a target, and may be wrong.
class Mailbox {
 public:
  struct Request {
    stubs::Routine routine{};
    Pid pid{};
    Tid tid{};
    std::uint64_t argument = 0;
    std::uint32_t* waited_on = nullptr;  // the word that its thread watches
  };

  // The memory is zeroed, and the size of a stubs::Mailbox.
  explicit Mailbox(char* memory);

  // Each request changes this word.
  std::uint32_t& doorbell() const { return shared_.doorbell; }
  std::optional<Request> take(std::initializer_list<stubs::Routine> wanted) const;
  // Lets the thread go on.
  static void answer(const Request& request);

  // Call it every few tens of milliseconds. Threads stop waiting half a second after the last.
  void beat() const;
  // From now on no thread waits. There must be no beat after it.
  void close() const;

  // Whether some process has gone on without being looked at.
  bool has_missed() const;
  void add_missed() const;

 private:
  stubs::Mailbox& shared_;
};

}  // namespace prof
