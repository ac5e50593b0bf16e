#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/record/recorder.h"
#include "core/record/sampling_loop.h"
#include "core/record/symbolizer.h"
#include "core/store/writer.h"

namespace prof {

struct Progress {
  Nanoseconds elapsed{};
  std::uint64_t samples = 0;
  std::uint64_t lost_samples = 0;
};

// Both are called on the thread that unwinds.
struct SessionObserver {
  std::function<void(const Progress&)> on_progress;  // many times a second
  std::function<void(const std::string&)> on_note;
};

// One recording, from the first sample to the finished file. Only distinct stacks stay in memory.
class Session {
 public:
  Session(RecordingInfo info, std::unique_ptr<Unwinder> unwinder, store::Writer& writer, Clock::time_point start,
          Symbolizer& symbolizer, std::vector<std::string> symbol_paths);

  // Samples on this thread, and unwinds and writes on another. Sampling has stopped when it returns or throws.
  void record(Sampler& sampler, EventQueue& events, const Schedule& schedule, Controls& controls,
              const SessionObserver& observer);

  // Adds the names and ends the file.
  void finish();

  Progress progress() const;
  // Without its samples, which are in the file.
  const Profile& profile() const { return profile_; }
  // The running time of the samples so far, by their innermost module.
  const std::map<ModuleId, Nanoseconds>& time_by_module() const { return time_by_module_; }

 private:
  void consume(EventQueue& events, const SessionObserver& observer);
  void flush();
  void prepare_names_if_grown();

  Profile profile_;
  Recorder recorder_;
  store::Writer& writer_;
  Clock::time_point start_;
  Symbolizer& symbolizer_;
  std::vector<std::string> symbol_paths_;
  std::size_t prepared_frames_ = 0;
  std::uint64_t written_samples_ = 0;
  std::map<ModuleId, Nanoseconds> time_by_module_;
};

}  // namespace prof
