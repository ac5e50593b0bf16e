#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/chore.h"
#include "core/profile/profile.h"
#include "core/record/symbolizer.h"

namespace prof {

// The names of the code that a live recording samples, as they become known. One thread says what is wanted, a second
// has it looked up, and a third applies what is known so far.
//
// A lookup reads a module's debug files anew and closes them, so that a PDB can be linked again meanwhile. A module's
// first lookup is made at once. Later ones, for addresses that are new since, are held to a share of the time.
class LiveNames {
 public:
  // An address is forgotten if it has not been wanted for `memory` and its module has many.
  LiveNames(std::vector<std::string> symbol_paths, Nanoseconds memory, const TimeSource& time)
      : symbol_paths_(std::move(symbol_paths)), memory_(memory), time_(time) {}

  // The frames are in that profile's modules.
  void want(const Profile& profile, const Table<FrameId, Frame>& frames,
            const std::function<std::map<ModuleId, HeldFiles>()>& held_files);

  enum class Urgency { Paced, Now };
  // Looks up one module's addresses, if any is due, and says whether it did. It takes as long as the symbolizer does.
  bool look_up_next(Symbolizer& symbolizer, Urgency urgency);

  // Fills the profile's symbols, and says which frames have not been looked up yet. Such a frame gets the function
  // whose code it is known to be in, without inlined ones or a line, or else a label that says so.
  Table<FrameId, bool> name(Profile& profile) const;

 private:
  struct WantedFrame {
    Frame frame;
    TimePoint last_wanted;
    bool is_looked_up = false;
  };
  struct ModuleState {
    HeldFiles held;
    std::map<std::uint64_t, WantedFrame> frames;  // by Frame::lookup_address()
    std::optional<TimePoint> pending_since;
    std::shared_ptr<const ModuleSymbols> symbols;  // null before the first lookup
  };

  std::optional<ModuleId> most_due(Urgency urgency) const;
  SymbolRequest request_for(ModuleId id);

  std::vector<std::string> symbol_paths_;
  Nanoseconds memory_;
  const TimeSource& time_;

  mutable std::mutex mutex_;
  Profile outline_;  // the recording's description and modules
  std::map<ModuleId, ModuleState> modules_;
  Chore repeating_{{.shortest = std::chrono::milliseconds(100), .max_share = 0.1, .longest = std::chrono::seconds(30)}};
};

}  // namespace prof
