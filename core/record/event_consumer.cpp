#include "core/record/event_consumer.h"

#include "core/query/coverage.h"
#include "core/query/evaluator_frames.h"
#include "core/record/live/live_window.h"
#include "core/record/naming.h"

namespace prof {
namespace {

constexpr std::chrono::milliseconds progress_interval{20};
constexpr std::chrono::milliseconds load_interval{100};
// Enough to be worth waking other threads for, and done with well within LiveJoiner::read_interval.
constexpr std::size_t largest_batch = 512;
constexpr std::chrono::milliseconds flush_interval{500};  // about as much is lost if prof is killed
constexpr std::chrono::milliseconds live_flush_interval{100};
// With their index, these take about 2 MB.
constexpr std::size_t live_stacks_allowed = 50'000;

}  // namespace

EventConsumer::EventConsumer(Setup setup, std::unique_ptr<Unwinder> unwinder, Destination destination,
                             Symbolizer& symbolizer, const TimeSource& time)
    : profile_{.info = std::move(setup.info)},
      recorder_(profile_, std::move(unwinder), setup.start, std::move(setup.read_live_stack)),
      destination_(destination),
      symbolizer_(symbolizer),
      time_(time),
      start_(setup.start),
      symbol_paths_(std::move(setup.symbol_paths)),
      reads_python_(setup.reads_python),
      most_helpers_(setup.most_helpers),
      load_since_(setup.start) {}

void EventConsumer::consume(EventQueue& events, const UserInput& user, SessionObserver& observer) {
  flush();
  TimePoint last_progress = start_;
  TimePoint last_flush = start_;
  while (true) {
    const bool reads_stacks = recorder_.read_live_stacks(time_);
    const std::optional<TimePoint> idle_since = events.has_at_hand() ? std::nullopt : std::optional(time_.now());
    std::optional<Event> event = events.pop(reads_stacks ? LiveJoiner::read_interval : progress_interval);
    if (idle_since) idle_ += time_.now() - *idle_since;
    if (event) {
      handle_with_next(std::move(*event), events);
    } else if (events.is_finished()) {
      break;
    }
    tell_new_notes(observer);

    const TimePoint now = time_.now();
    adapt_to_load(now);
    if (now - last_progress >= progress_interval) {
      last_progress = now;
      Progress so_far = progress();
      so_far.elapsed = now - start_;
      so_far.is_paused = user.is_paused();
      observer.on_progress(so_far);
      if (!is_live()) prepare_names_if_grown();
    }
    if (now - last_flush >= (is_live() ? live_flush_interval : flush_interval)) {
      last_flush = now;
      pass_on_so_far();
      recorder_.recycle_task_ids();
    }
  }
  recorder_.settle_stacks();
  flush();
  recorder_.end_jit_requests();
  if (!is_live()) return;
  recorder_.name_jit_code();
  std::get<LiveWindow*>(destination_)->set_runtime_names(profile_.symbols);
}

void EventConsumer::handle_with_next(Event event, EventQueue& events) {
  if (helpers_ == 0) return recorder_.handle(event);
  batch_.push_back(std::move(event));
  while (batch_.size() < largest_batch && events.has_at_hand()) batch_.push_back(*events.pop({}));
  recorder_.handle(batch_, helpers_);
  batch_.clear();
}

void EventConsumer::adapt_to_load(TimePoint now) {
  if (now - load_since_ < load_interval) return;
  const double idle_share = to_seconds(std::exchange(idle_, {})) / to_seconds(now - std::exchange(load_since_, now));
  helpers_ = helpers_for_load(helpers_, 1 - idle_share, most_helpers_);
}

void EventConsumer::tell_new_notes(SessionObserver& observer) {
  while (notes_told_ < profile_.totals.notes.size()) observer.on_note(profile_.totals.notes[notes_told_++]);
}

void EventConsumer::flush() {
  if (is_live()) return feed(*std::get<LiveWindow*>(destination_));
  writer().renumber(recorder_.take_reused_task_ids());
  writer().append(profile_);
  drop_written_samples();
}

void EventConsumer::pass_on_so_far() {
  if (is_live()) return feed(*std::get<LiveWindow*>(destination_));
  writer().renumber(recorder_.take_reused_task_ids());
  writer().append_so_far(profile_);
  drop_written_samples();
}

void EventConsumer::feed(LiveWindow& window) {
  const TimePoint now = time_.now();
  if (copying_names_.is_due(now)) {
    recorder_.name_jit_code_so_far();
    window.set_runtime_names(profile_.symbols);
    copying_names_.done(now, time_.now());
  }
  window.add(profile_, now - start_, [this] { return recorder_.held_files(); });
  recorder_.take_reused_task_ids();  // a window knows threads by their system's IDs
  drop_written_samples();
  if (profile_.stacks.size() < stacks_kept_ + live_stacks_allowed) return;
  recorder_.forget_stacks();
  stacks_kept_ = profile_.stacks.size();
}

void EventConsumer::drop_written_samples() {
  written_samples_ += count_samples(profile_, unseen_);
  for (const Sample& sample : profile_.samples) {
    if (sample.metric != running_time) continue;
    const Frame& innermost = profile_.frames[profile_.stacks[sample.stack].frame];
    time_by_module_[innermost.module] += sample.duration();
  }
  profile_.samples.clear();
  profile_.ready_times.clear();
}

// Preparing names visits every frame. Waiting until the table has grown by a quarter keeps the total cost linear.
void EventConsumer::prepare_names_if_grown() {
  if (profile_.frames.size() <= prepared_frames_ + prepared_frames_ / 4) return;
  prepared_frames_ = profile_.frames.size();
  prepare_names(profile_, symbolizer_, {symbol_paths_, recorder_.held_files()});
}

FinishedRecording EventConsumer::finish(SessionObserver& observer) {
  recorder_.name_jit_code();
  name_frames(profile_, symbolizer_,
              {.symbol_paths = symbol_paths_, .held = recorder_.held_files(), .is_hurried = true});
  if (const std::optional<std::string> note = python_note(profile_, reads_python_))
    profile_.totals.notes.push_back(*note);
  tell_new_notes(observer);
  flush();
  writer().finish();
  return {profile_, time_by_module_, unseen_, progress(), writer().bytes_written()};
}

Progress EventConsumer::progress() const {
  return {profile_.totals.duration, written_samples_ + profile_.samples.size(),
          profile_.totals.lost_samples + profile_.totals.lost_event_samples};
}

}  // namespace prof
