#include "core/record/session.h"

#include <future>

#include "core/record/event_queue.h"
#include "core/record/naming.h"

namespace prof {
namespace {

constexpr std::chrono::milliseconds tick_interval{20};
constexpr std::chrono::milliseconds flush_interval{500};

}  // namespace

Session::Session(RecordingInfo info, std::unique_ptr<Unwinder> unwinder, store::Writer& writer, Clock::time_point start,
                 Symbolizer& symbolizer, std::vector<std::string> symbol_paths)
    : profile_{.info = std::move(info)},
      recorder_(profile_, std::move(unwinder), start),
      writer_(writer),
      start_(start),
      symbolizer_(symbolizer),
      symbol_paths_(std::move(symbol_paths)) {}

void Session::record(Sampler& sampler, EventQueue& events, const Schedule& schedule, Controls& controls,
                     const SessionObserver& observer) {
  std::future<void> consumer = std::async(std::launch::async, [&] {
    try {
      flush();
      consume(events, observer);
      flush();
    } catch (...) {
      controls.stop = true;
      throw;
    }
  });
  try {
    run_sampler(sampler, events, start_, schedule, controls);
  } catch (...) {
    events.close();  // the future's destructor waits for the thread
    throw;
  }
  events.close();
  consumer.get();
}

void Session::consume(EventQueue& events, const SessionObserver& observer) {
  Clock::time_point last_tick = start_;
  Clock::time_point last_flush = start_;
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
      so_far.elapsed = now - start_;
      observer.on_progress(so_far);
      prepare_names_if_grown();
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
  for (const Sample& sample : profile_.samples) {
    if (sample.metric == running_time)
      time_by_module_[profile_.frames[profile_.stacks[sample.stack].frame].module] += sample.duration();
  }
  profile_.samples.clear();
}

// Each time costs as much as there are frames, so all times together cost a few times the last.
void Session::prepare_names_if_grown() {
  if (profile_.frames.size() <= prepared_frames_ + prepared_frames_ / 4) return;
  prepared_frames_ = profile_.frames.size();
  prepare_names(profile_, symbolizer_, {symbol_paths_, recorder_.held_paths()});
}

void Session::finish() {
  name_frames(profile_, symbolizer_, {symbol_paths_, recorder_.held_paths()});
  flush();
  writer_.finish();
}

Progress Session::progress() const {
  return {profile_.totals.duration, written_samples_ + profile_.samples.size(), profile_.totals.lost_samples};
}

}  // namespace prof
