#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/windows/win32.h"

namespace prof::platform {

// A second process that resumes whichever threads prof had suspended when it died. It has no console and is no
// descendant of prof, so that neither a closed window nor `taskkill /T` ends both. If both are killed at once, a
// thread can stay suspended.
class Guardian {
 public:
  static constexpr const char* command_name = "internal-guard";
  static int run(const std::vector<std::string>& arguments);

  // Returns once it is watching. Throws Error if it cannot be started.
  Guardian();
  Guardian(const Guardian&) = delete;
  ~Guardian();

  // Call this before suspending a thread, and the other with its result after resuming it, from any thread.
  // Nothing if it can take no more.
  std::optional<std::size_t> enter(DWORD tid);
  void strike(std::size_t entry);

 private:
  struct Ledger;

  Handle section_;
  Ledger* ledger_ = nullptr;
};

}  // namespace prof::platform
