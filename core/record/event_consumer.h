#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/record/destination.h"
#include "core/record/event_queue.h"
#include "core/record/recorder.h"
#include "core/record/session_observer.h"
#include "core/record/symbolizer.h"
#include "core/record/user_input.h"
#include "core/store/writer.h"

namespace prof {

// The far end of the event queue: it has the events unwound and written, and their modules named.
// Only distinct stacks stay in memory and, if the destination is a LiveWindow, only recent ones.
class EventConsumer {
 public:
  struct Setup {
    RecordingInfo info;
    TimePoint start;
    std::vector<std::string> symbol_paths;
    bool reads_python = false;
    ReadLiveStack read_live_stack;
    std::size_t most_helpers = 0;  // threads that may share the unwinding
  };

  EventConsumer(Setup setup, std::unique_ptr<Unwinder> unwinder, Destination destination, Symbolizer& symbolizer,
                const TimeSource& time);

  // Returns when the queue has been closed and emptied. The file is then a readable recording without names.
  void consume(EventQueue& events, const UserInput& user, SessionObserver& observer);

  // Adds the names and ends the file, which must be the destination. The result refers to this object.
  FinishedRecording finish(SessionObserver& observer);

 private:
  void handle_with_next(Event event, EventQueue& events);
  void adapt_to_load(TimePoint now);
  Progress progress() const;
  void tell_new_notes(SessionObserver& observer);
  void flush();
  void pass_on_so_far();
  void feed(LiveWindow& window);
  store::Writer& writer() const { return *std::get<store::Writer*>(destination_); }
  bool is_live() const { return std::holds_alternative<LiveWindow*>(destination_); }
  void drop_written_samples();
  void prepare_names_if_grown();

  Profile profile_;
  Recorder recorder_;
  Destination destination_;
  Symbolizer& symbolizer_;
  const TimeSource& time_;
  TimePoint start_;
  std::vector<std::string> symbol_paths_;
  bool reads_python_;
  std::size_t most_helpers_;
  std::size_t helpers_ = 0;
  TimePoint load_since_;
  Nanoseconds idle_{};  // since then
  std::vector<Event> batch_;
  std::size_t prepared_frames_ = 0;
  Chore copying_names_{{.max_share = 0.03}};  // into a LiveWindow
  std::size_t stacks_kept_ = 0;               // when they were last forgotten
  std::size_t notes_told_ = 0;
  std::uint64_t written_samples_ = 0;
  std::map<ModuleId, Nanoseconds> time_by_module_;
  std::map<UnseenCause, Nanoseconds> unseen_;
};

}  // namespace prof
