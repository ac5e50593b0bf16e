#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/record/recorder.h"
#include "core/record/sampler.h"
#include "core/record/symbolizer.h"
#include "core/store/writer.h"

namespace prof {

struct Progress {
  Nanoseconds elapsed{};
  std::uint64_t samples = 0;
  std::uint64_t lost_samples = 0;
};

// Both are called on the thread that called Session::record.
struct SessionObserver {
  std::function<bool(const Progress&)> should_stop;  // asked many times a second
  std::function<void(const std::string&)> on_note;
};

// One recording, from the first sample to the finished file. Only distinct stacks stay in memory.
class Session {
 public:
  Session(RecordingInfo info, std::unique_ptr<Unwinder> unwinder, store::Writer& writer);

  // Runs the sampler on a thread of its own, and unwinds and writes on this one. Sampling has stopped when it
  // returns or throws.
  void record(Sampler& sampler, const SessionObserver& observer);

  // Adds the names and ends the file.
  void finish(Symbolizer& symbolizer, const std::vector<std::string>& symbol_paths);

  Progress progress() const;

 private:
  void consume(EventQueue& events, std::atomic<bool>& stop, const SessionObserver& observer);
  void flush();

  Profile profile_;
  Recorder recorder_;
  store::Writer& writer_;
  std::uint64_t written_samples_ = 0;
};

}  // namespace prof
