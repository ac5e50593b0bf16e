#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/base/error.h"
#include "core/profile/profile.h"
#include "core/profile/unseen.h"

namespace prof {

struct Progress {
  Nanoseconds elapsed{};
  std::uint64_t samples = 0;
  std::uint64_t lost_samples = 0;
  bool is_paused = false;
};

// A recording whose file is complete.
struct FinishedRecording {
  const Profile& profile;                                 // without its samples, which are in the file
  const std::map<ModuleId, Nanoseconds>& time_by_module;  // running time, by the samples' innermost module
  const std::map<UnseenCause, Nanoseconds>& unseen;
  Progress totals;
  std::uint64_t bytes = 0;
};

// Hears how a Session goes, in this order. Calls never overlap, but while sampling goes on they come from the thread
// that unwinds and writes. So from on_started until on_finished, no call may wait for a terminal.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;

  // No wanted process exists yet. The first is called once, with Wanted::text(); the second many times a second.
  virtual void on_waiting_for_target(const std::string& wanted) = 0;
  virtual void on_still_waiting(Nanoseconds waited) = 0;

  // Sampling has begun. Throwing Error here fails the recording.
  virtual void on_started() = 0;
  // Many times a second.
  virtual void on_progress(const Progress& progress) = 0;
  // In the style of an Error's cause. Notes can also come while waiting.
  virtual void on_note(const std::string& text) = 0;
  virtual void on_sampling_stopped() = 0;

  // Only for a recording that goes to a file.
  virtual void on_reading_symbols() = 0;
  virtual void on_finished(const FinishedRecording& recording) = 0;
  // In place of those two, if the recording of a launched command fails. Session then still waits for the command.
  virtual void on_failed(const Error& error) = 0;

  virtual void on_waiting_for_command(Pid pid) = 0;
  virtual void on_command_left_running(Pid pid) = 0;
};

}  // namespace prof
