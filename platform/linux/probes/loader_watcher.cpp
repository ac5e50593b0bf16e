#include "platform/linux/probes/loader_watcher.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <future>

#include "core/calls/patching/heartbeat.h"
#include "platform/known_work.h"
#include "platform/linux/probes/exec_follower.h"
#include "platform/linux/probes/loaded_code.h"
#include "platform/linux/probes/loader_hooks.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

void wake_all(std::uint32_t& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0); }

void answer(const Mailbox::Request& request) {
  Mailbox::answer(request);
  wake_all(*request.waited_on);
}

// All that exists only once a process is held.
class Holder {
 public:
  Holder(PlanExportHooks plan, const stubs::Settings& settings, std::function<void(Pid)> on_change, EventQueue& events)
      : hooks_(std::move(plan), settings, segment_), on_change_(std::move(on_change)), events_(events) {
    loads_ = std::async(std::launch::async, [this] { serve(stubs::LoadedCode, &Holder::on_load); });
  }

  ~Holder() {
    stop_serving();
    hooks_.unhook_all();
  }

  // It returns once the listener is no longer being called. It may be called again.
  void stop_serving() {
    heartbeat_.reset();
    is_ending_ = true;
    ++std::atomic_ref(mailbox_.doorbell());
    wake_all(mailbox_.doorbell());
    if (execs_.valid()) execs_.wait();
    loads_.wait();
  }

  // Execs have a thread of their own, so that they do not wait for a plan, and a vfork's parent can be stopped.
  void hold_command(Pid pid) {
    std::promise<void> seized;
    std::future<void> result = seized.get_future();
    in_exec_ = pid;
    execs_ = std::async(std::launch::async, [this, pid, seized = std::move(seized)]() mutable {
      std::unique_ptr<Tracee> thread;
      try {
        thread = Tracee::stop(pid, Tid{number(pid)});
      } catch (const Error&) {
        return seized.set_exception(std::current_exception());
      }
      seized.set_value();
      if (thread) follow(pid, std::move(thread), AfterFailure::KeepFollowing);
      serve(stubs::BeginProgram, &Holder::on_exec);
    });
    result.get();
    holds_command_ = true;
  }

  void hold_running(Pid pid) {
    TracedMemory target(pid);
    hooks_.hook_loader(pid, target);
  }

  bool holds_from_start(Pid pid) const { return holds_command_ && (in_exec_ == pid || hooks_.mailbox_in(pid)); }
  bool has_missed() const { return mailbox_.has_missed(); }
  // A thread that gives up says so before it leaves its stub.
  HeldThread held_thread() const {
    return {loading_thread_, [this] { return !has_missed(); }};
  }

 private:
  void serve(stubs::Routine routine, void (Holder::*handle)(const Mailbox::Request&)) {
    for (;;) {
      const std::uint32_t doorbell = std::atomic_ref(mailbox_.doorbell()).load();
      while (const std::optional<Mailbox::Request> request = mailbox_.take({routine})) {
        // The IDs mean another process, or none, if they are of another PID namespace.
        if (!is_ending_ && read_status(request->pid, request->tid) && hooks_.mailbox_in(request->pid)) {
          (this->*handle)(*request);
        } else {
          if (!is_ending_) mailbox_.add_missed();
          answer(*request);
        }
      }
      if (is_ending_) return;
      syscall(SYS_futex, &mailbox_.doorbell(), FUTEX_WAIT, doorbell, nullptr, nullptr, 0);
    }
  }

  void on_load(const Mailbox::Request& request) {
    try {
      TracedMemory target(request.pid);
      if (holds_command_) hooks_.hook_execs(request.pid, target);
    } catch (const Error& error) {
      note_missed(request.pid, error.what());
    }
    loading_thread_ = request.tid;
    on_change_(request.pid);
    answer(request);
  }

  void on_exec(const Mailbox::Request& request) {
    in_exec_ = request.pid;
    std::unique_ptr<Tracee> thread;
    try {
      thread = Tracee::stop(request.pid, request.tid);
    } catch (const Error& error) {
      note_missed(request.pid, error.what());
    }
    answer(request);
    if (thread) follow(request.pid, std::move(thread), AfterFailure::Stop);
    in_exec_ = Pid{};
    if (++execs_since_tidying_ % 32 == 0) hooks_.forget_ended();
  }

  void follow(Pid pid, std::unique_ptr<Tracee> thread, AfterFailure after_failure) {
    const ExecResult result = follow_exec(pid, *thread, after_failure);
    try {
      TracedMemory target(pid, thread.get());
      if (result == ExecResult::Begun) hooks_.hook_loader(pid, target);
      if (result == ExecResult::Privileged)
        note_missed(pid, "it has privileges of its own, which tracing would take away");
      if (result == ExecResult::Lost) note_missed(pid, "it was stopped as it began");
    } catch (const Error& error) {
      note_missed(pid, error.what());
    }
    in_exec_ = Pid{};
  }

  void note_missed(Pid pid, std::string_view reason) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (!status || status->is_exiting || status->has_process_ended()) return;
    if (!mailbox_.has_missed())
      events_.push({{}, Noted{fmt::format("a program is not held at its loads, so calls may be missed: {}", reason)}});
    mailbox_.add_missed();
  }

  SharedSegment segment_{sizeof(stubs::Mailbox), SharedSegment::Use::Data};
  Mailbox mailbox_{segment_.data()};
  std::optional<Heartbeat> heartbeat_{mailbox_};
  LoaderHooks hooks_;
  std::function<void(Pid)> on_change_;
  EventQueue& events_;

  std::atomic<bool> holds_command_ = false;
  std::atomic<bool> is_ending_ = false;
  std::atomic<Pid> in_exec_{};
  Tid loading_thread_{};
  unsigned execs_since_tidying_ = 0;
  std::future<void> loads_;
  std::future<void> execs_;
};

class LoaderWatcher final : public LoadWatcher {
 public:
  LoaderWatcher(PlanExportHooks plan, const TickClock& clock, EventQueue& events)
      : plan_(std::move(plan)), settings_(basic_settings(clock, {})), events_(events) {
    settings_.owner_pid = number(own_pid());
  }

  void listen(Listener listener) override { listener_ = std::move(listener); }
  std::vector<LoadedCode> loaded(Pid pid) override { return read_loaded_code(pid, listener_.is_wanted); }
  bool is_running(Pid pid) override { return birth_of_running(pid).has_value(); }

  void hold_command(Pid pid) override {
    holder().hold_command(pid);
    events_.push({{}, CommandHeld{listener_.is_wanted}});
  }
  void hold_running(Pid pid) override { holder().hold_running(pid); }
  bool holds_from_start(Pid pid) override { return holder_ && holder_->holds_from_start(pid); }
  std::optional<HeldThread> held_thread() override { return holder_->held_thread(); }
  bool has_missed() const override { return holder_ && holder_->has_missed(); }
  void release() override {
    if (holder_) holder_->stop_serving();  // first, as its threads reach `holder_` through the listener
    holder_.reset();
  }

 private:
  Holder& holder() { return holder_ ? *holder_ : holder_.emplace(plan_, settings_, listener_.on_change, events_); }

  PlanExportHooks plan_;
  stubs::Settings settings_;
  EventQueue& events_;
  Listener listener_;
  std::optional<Holder> holder_;
};

}  // namespace

std::unique_ptr<LoadWatcher> watch_loaders(PlanExportHooks plan, const TickClock& clock, EventQueue& events) {
  return std::make_unique<LoaderWatcher>(std::move(plan), clock, events);
}

}  // namespace prof::platform
