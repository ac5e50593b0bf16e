#include "platform/windows/sampling/watched_process.h"

#include <algorithm>
#include <array>

#include "core/base/text/file_name.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// A chore is done again after a pause that keeps it to a small share of the time.
Clock::time_point next_time(Clock::time_point started, Nanoseconds least) {
  return started + std::max<Nanoseconds>(least, 25 * (Clock::now() - started));
}

}  // namespace

WatchedProcess::WatchedProcess(Pid pid, bool is_new, ThreadTools& tools, ImageFiles& files, EventQueue& events)
    : process_(pid), tools_(tools), files_(files), events_(events) {
  if (!is_new) uncounted_ = process_clock();
  events_.push({Clock::now(), ProcessStarted{pid, std::string(file_name_of(process_.program_path()))}});
  list_threads(is_new);
  publish();
}

CpuTime WatchedProcess::process_clock() const {
  std::array<FILETIME, 4> times{};
  GetProcessTimes(process_.handle(), &times[0], &times[1], &times[2], &times[3]);
  return {Nanoseconds(100 * ticks_of(times[3])), Nanoseconds(100 * ticks_of(times[2]))};
}

CpuTime WatchedProcess::used() const {
  // Wine gives the caller's own times for any process. The threads' clocks miss only those that were never seen.
  static const bool must_add_threads = is_wine();
  if (!must_add_threads) return paused_at_.value_or(process_clock()) - uncounted_;
  CpuTime sum = used_by_ended_;
  for (const auto& entry : threads_) sum = sum + entry.second->thread.used();
  return sum;
}

void WatchedProcess::list_threads(bool are_new) {
  const Clock::time_point start = Clock::now();
  std::map<Tid, std::unique_ptr<Entry>> live;
  for (Handle& handle : process_.open_threads(WatchedThread::access)) {
    const Tid tid{GetThreadId(handle.get())};
    if (auto known = threads_.extract(tid)) {
      live.insert(std::move(known));
    } else if (!handle.is_signalled()) {
      // NOLINTNEXTLINE(modernize-make-unique): a WatchedThread cannot be moved into place
      Entry& entry = *(live[tid] = std::unique_ptr<Entry>(new Entry{{process_, std::move(handle), are_new, tools_}}));
      entry.name = entry.thread.name();
      events_.push({start, ThreadStarted{process_.pid(), tid, entry.name}});
    }
  }
  // A thread that has ended is listed for as long as prof holds its handle.
  for (auto thread = live.begin(); thread != live.end();) {
    Entry& entry = *thread->second;
    if (!entry.thread.is_idle()) rename(thread->first, entry);
    const bool is_checked = !entry.thread.is_idle() || start - last_full_check_ > 1s;
    if (is_checked && entry.thread.has_ended()) {
      threads_.insert(live.extract(thread++));
    } else {
      ++thread;
    }
  }
  if (start - last_full_check_ > 1s) last_full_check_ = start;
  for (auto& [tid, entry] : threads_) end_thread(tid, *entry);
  threads_ = std::move(live);
  next_thread_list_ = next_time(start, 10ms);
}

void WatchedProcess::rename(Tid tid, Entry& entry) {
  std::string name = entry.thread.name();
  if (!name.empty() && name != entry.name)
    events_.push({Clock::now(), ThreadRenamed{process_.pid(), tid, entry.name = std::move(name)}});
}

void WatchedProcess::end_thread(Tid tid, Entry& entry) {
  if (!paused_at_) entry.thread.settle(unpublished_);
  used_by_ended_ = used_by_ended_ + entry.thread.used();
  unpublished_.push_back({Clock::now(), ThreadEnded{process_.pid(), tid}});
}

void WatchedProcess::tick(Clock::time_point idle_deadline) {
  if (Clock::now() >= next_thread_list_) list_threads(true);
  std::vector<WatchedThread*> due;
  for (const auto& entry : threads_) {
    if (entry.second->thread.due() <= Clock::now()) due.push_back(&entry.second->thread);
  }
  std::ranges::sort(due, {}, [](const WatchedThread* thread) { return std::pair(!thread->is_idle(), thread->due()); });
  for (WatchedThread* thread : due) {
    // Until the loader has begun, there is no module to bind a frame to.
    if (!thread->is_idle() || thread == due.front() || Clock::now() < idle_deadline)
      thread->poll(!images_.empty(), unpublished_);
  }
  if (!unpublished_.empty() || images_.empty()) publish();
}

// The samples were taken since the modules were last checked. Where those have changed, it is not known which came
// first: so a module that has gone is taken away before them, and one that took its place is added after them.
void WatchedProcess::publish() {
  const Clock::time_point start = Clock::now();
  const Pid pid = process_.pid();
  std::vector<Mapping> replacements;
  if (const std::string mark = process_.last_image_mark();
      !mark.empty() && (mark != image_mark_ || start >= next_image_list_)) {
    std::optional<std::vector<LoadedImage>> images = process_.images();
    if (!images) images = process_.images();
    // With the list in flux, only the program and the system's DLLs are sure to be there.
    std::vector<LoadedImage> now = images.value_or(images_);
    if (!images)
      std::erase_if(now,
                    [&](const LoadedImage& image) { return image != images_.front() && !is_system_path(image.path); });

    std::vector<LoadedImage> gone;
    std::ranges::copy_if(images_, std::back_inserter(gone),
                         [&](const LoadedImage& image) { return std::ranges::find(now, image) == now.end(); });
    for (const LoadedImage& image : gone) events_.push({start, CodeUnmapped{pid, image.base, image.base + image.size}});
    for (const LoadedImage& image : now) {
      if (std::ranges::find(images_, image) != images_.end()) continue;
      const Mapping mapping = files_.mapping_of(process_, image);
      if (std::ranges::any_of(gone, [&](const LoadedImage& old) {
            return old.base < mapping.end && mapping.start < old.base + old.size;
          })) {
        replacements.push_back(mapping);
      } else {
        events_.push({start, CodeMapped{pid, mapping}});
      }
    }
    images_ = std::move(now);
    image_mark_ = images ? mark : "";
    next_image_list_ = next_time(start, 250ms);
  }
  for (Event& event : std::exchange(unpublished_, {})) events_.push(std::move(event));
  for (const Mapping& mapping : replacements) events_.push({start, CodeMapped{pid, mapping}});
}

void WatchedProcess::pause() {
  for (auto& [tid, entry] : threads_) {
    entry->thread.settle(unpublished_);
    rename(tid, *entry);
  }
  publish();
  paused_at_ = process_clock();
}

void WatchedProcess::resume() {
  list_threads(false);
  for (auto& entry : threads_) entry.second->thread.restart();
  uncounted_ = uncounted_ + (process_clock() - *std::exchange(paused_at_, std::nullopt));
}

void WatchedProcess::finish() {
  if (!paused_at_) pause();
  events_.push({Clock::now(), ProcessEnded{process_.pid()}});
}

}  // namespace prof::platform
