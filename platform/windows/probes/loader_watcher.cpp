#include "platform/windows/probes/loader_watcher.h"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "core/base/error.h"
#include "core/calls/patching/heartbeat.h"
#include "core/calls/patching/local_stubs.h"
#include "platform/known_work.h"
#include "platform/windows/probes/loader_hooks.h"
#include "platform/windows/sampling/timer.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// A stub has no handle to signal, as the host could close it. So the mailbox is polled, more often while loads are
// coming.
constexpr Nanoseconds busy_interval = 500us;
constexpr Nanoseconds idle_interval = 8ms;
constexpr Nanoseconds busy_time = 100ms;

// All that exists only once a process is held.
class Holder {
 public:
  Holder(Suspender& suspender, const stubs::Settings& settings, LoadWatcher::Listener listener, EventQueue& events)
      : suspender_(suspender), settings_(settings), listener_(std::move(listener)), events_(events) {
    serving_ = std::async(std::launch::async, [this] { serve(); });
  }

  ~Holder() {
    heartbeat_.reset();
    is_ending_ = true;
    serving_.wait();
    for (const auto& [pid, process] : held_) {
      try {
        ProcessMemory target(pid, &suspender_);
        if (process.creation_hooks) process.creation_hooks->unhook(target);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended
      }
    }
  }

  enum class Stage : bool { NotBegun, Running };

  void hold(Pid pid, Stage stage) {
    const std::lock_guard lock(mutex_);
    std::erase_if(held_, [](const auto& entry) { return entry.second.remote.has_ended(); });
    if (held_.contains(pid)) return;
    ProcessMemory target(pid, stage == Stage::Running ? &suspender_ : nullptr);
    Held& process = held_.emplace(pid, Held{RemoteProcess(pid, PROCESS_DUP_HANDLE)}).first->second;
    stubs::Settings settings = settings_;
    settings.mailbox = target.map(section_);
    settings.thread_id_offset = target.thread_id_place().offset;
    const LoaderHooks& hooks = hooks_for(target.process());
    hooks.add_callback(target, settings);
    if (stage == Stage::Running) return;
    process.is_from_start = true;
    try {
      process.creation_hooks = hooks.hook_process_creation(target, settings);
    } catch (const Error& error) {
      note_missed(error);
    }
  }

  bool holds_from_start(Pid pid) {
    const std::lock_guard lock(mutex_);
    const auto process = held_.find(pid);
    return process != held_.end() && process->second.is_from_start && !process->second.remote.has_ended();
  }
  bool has_missed() const { return mailbox_.has_missed(); }

 private:
  struct Held {
    RemoteProcess remote;
    bool is_from_start = false;
    bool has_asked = false;
    std::optional<Stubs> creation_hooks;
  };

  const LoaderHooks& hooks_for(const RemoteProcess& process) {
    if (!process.is_32_bit()) return hooks_;
    return hooks_of_32_bit_ ? *hooks_of_32_bit_ : hooks_of_32_bit_.emplace(ntdll_of_32_bit(process));
  }

  void serve() {
    Timer timer;
    for (TimePoint last_request = Clock::now(); !is_ending_;) {
      while (const std::optional<Mailbox::Request> request = mailbox_.take({stubs::LoadedDll, stubs::ResumesThread})) {
        request->routine == stubs::LoadedDll ? on_load(*request) : on_resume(*request);
        Mailbox::answer(*request);
        last_request = Clock::now();
      }
      timer.wait_until(Clock::now() + (Clock::now() < last_request + busy_time ? busy_interval : idle_interval));
    }
  }

  void on_load(const Mailbox::Request& request) {
    if (may_have_wanted_module(request)) listener_.on_change(request.pid);
  }

  bool may_have_wanted_module(const Mailbox::Request& request) {
    const std::lock_guard lock(mutex_);
    const auto found = held_.find(request.pid);
    if (found == held_.end()) return false;
    // The loader does not announce the program itself, nor ntdll.
    if (!std::exchange(found->second.has_asked, true)) return true;
    const RemoteProcess& remote = found->second.remote;
    const auto name = remote.read_pointer(request.argument + remote.word_size());  // the data's FullDllName
    return name && listener_.is_wanted(remote.read_text(*name));
  }

  void on_resume(const Mailbox::Request& request) {
    const Pid child = process_of_thread(request);
    try {
      if (child != Pid{} && child != request.pid) hold(child, Stage::NotBegun);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::NoSuchProcess) note_missed(error);
    }
  }

  Pid process_of_thread(const Mailbox::Request& request) {
    const std::lock_guard lock(mutex_);
    const auto found = held_.find(request.pid);
    HANDLE copy = nullptr;
    if (found == held_.end() ||
        !DuplicateHandle(found->second.remote.handle(), reinterpret_cast<HANDLE>(request.argument), GetCurrentProcess(),
                         &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
      return {};
    return Pid{GetProcessIdOfThread(Handle(copy).get())};
  }

  void note_missed(const Error& error) {
    if (!mailbox_.has_missed())
      events_.push(
          {{}, Noted{fmt::format("a program is not held at its loads, so calls may be missed: {}", error.what())}});
    mailbox_.add_missed();
  }

  Suspender& suspender_;
  stubs::Settings settings_;
  LoadWatcher::Listener listener_;
  EventQueue& events_;
  LoaderHooks hooks_{own_ntdll()};
  std::optional<LoaderHooks> hooks_of_32_bit_;  // from the first such process
  Section section_{sizeof(stubs::Mailbox)};
  Mailbox mailbox_{section_.data()};
  std::optional<Heartbeat> heartbeat_{mailbox_};

  std::mutex mutex_;  // guards `held_`, and is not held while the listener places probes
  std::map<Pid, Held> held_;
  std::atomic<bool> is_ending_ = false;
  std::future<void> serving_;
};

LoadedCode code_of(const LoadedImage& image) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  GetFileAttributesExW(widen(image.path).c_str(), GetFileExInfoStandard, &file);
  return {image.path, image.path, image.base, ticks_of(file.ftLastWriteTime)};
}

class LoaderWatcher final : public LoadWatcher {
 public:
  LoaderWatcher(std::shared_ptr<Suspender> suspender, const TickClock& clock, EventQueue& events)
      : suspender_(std::move(suspender)), settings_(basic_settings(clock, teb_thread_id)), events_(events) {
    settings_.owner_pid = number(own_pid());
  }

  void listen(Listener listener) override { listener_ = std::move(listener); }

  std::vector<LoadedCode> loaded(Pid pid) override {
    constexpr int tries = 3;  // the list can change while it is read
    std::optional<std::vector<LoadedImage>> images;
    try {
      RemoteProcess process(pid);
      for (int count = 0; count < tries && !images; ++count) images = process.images();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended
    }
    std::vector<LoadedCode> all;
    for (const LoadedImage& image : images.value_or(std::vector<LoadedImage>{})) {
      if (listener_.is_wanted(image.path)) all.push_back(code_of(image));
    }
    return all;
  }
  bool is_running(Pid pid) override { return ProcessMemory::is_process_running(pid); }

  void hold_command(Pid pid) override { holder().hold(pid, Holder::Stage::NotBegun); }
  void hold_running(Pid pid) override { holder().hold(pid, Holder::Stage::Running); }
  bool holds_from_start(Pid pid) override { return holder_ && holder_->holds_from_start(pid); }
  bool has_missed() const override { return holder_ && holder_->has_missed(); }
  void release() override { holder_.reset(); }

 private:
  Holder& holder() { return holder_ ? *holder_ : holder_.emplace(*suspender_, settings_, listener_, events_); }

  std::shared_ptr<Suspender> suspender_;
  stubs::Settings settings_;
  EventQueue& events_;
  Listener listener_;
  std::optional<Holder> holder_;
};

}  // namespace

std::unique_ptr<LoadWatcher> watch_loaders(std::shared_ptr<Suspender> suspender, const TickClock& clock,
                                           EventQueue& events) {
  return std::make_unique<LoaderWatcher>(std::move(suspender), clock, events);
}

}  // namespace prof::platform
