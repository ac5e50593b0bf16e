#include "core/record/session.h"

#include <future>

#include "core/record/event_queue.h"
#include "core/record/naming.h"

namespace prof {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick_interval{20};
constexpr std::chrono::milliseconds flush_interval{500};

}  // namespace

Session::Session(RecordingInfo info, std::unique_ptr<Unwinder> unwinder, store::Writer& writer)
    : profile_{.info = std::move(info)}, recorder_(profile_, std::move(unwinder)), writer_(writer) {}

void Session::record(Sampler& sampler, const SessionObserver& observer) {
  EventQueue events;
  std::atomic<bool> stop = false;
  std::future<void> sampling = std::async(std::launch::async, [&] {
    try {
      sampler.run(events, stop);
    } catch (...) {
      events.close();
      throw;
    }
    events.close();
  });
  try {
    flush();
    consume(events, stop, observer);
    flush();
  } catch (...) {
    stop = true;  // the future's destructor waits for the thread
    throw;
  }
  sampling.get();
}

void Session::consume(EventQueue& events, std::atomic<bool>& stop, const SessionObserver& observer) {
  const Clock::time_point start = Clock::now();
  Clock::time_point last_tick = start;
  Clock::time_point last_flush = start;
  std::size_t notes_told = 0;
  while (true) {
    if (const std::optional<Event> event = events.pop(tick_interval)) {
      recorder_.handle(*event);
    } else if (events.is_finished()) {
      return;
    }
    while (notes_told < profile_.totals.notes.size()) observer.on_note(profile_.totals.notes[notes_told++]);

    const Clock::time_point now = Clock::now();
    if (now - last_tick >= tick_interval) {
      last_tick = now;
      Progress so_far = progress();
      so_far.elapsed = now - start;
      if (observer.should_stop(so_far)) stop = true;
    }
    if (now - last_flush >= flush_interval) {
      last_flush = now;
      flush();
    }
  }
}

void Session::flush() {
  writer_.append(profile_);
  written_samples_ += profile_.samples.size();
  profile_.samples.clear();
}

void Session::finish(Symbolizer& symbolizer, const std::vector<std::string>& symbol_paths) {
  name_frames(profile_, symbolizer, {symbol_paths, recorder_.held_paths()});
  flush();
  writer_.finish();
}

Progress Session::progress() const {
  return {profile_.totals.duration, written_samples_ + profile_.samples.size(), profile_.totals.lost_samples};
}

}  // namespace prof
