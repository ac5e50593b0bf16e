#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "core/base/clock.h"
#include "core/base/helper_process.h"
#include "core/base/resource_limits.h"
#include "core/record/symbolizer.h"
#include "symbolize/remote/messages.h"

namespace prof::remote {

// Told how the helpers are getting on. Calls come from several threads, but never two at once.
class PoolObserver {
 public:
  virtual ~PoolObserver() = default;

  // A line for the user, such as how far a download has got. It may hold any bytes.
  virtual void on_progress(std::string_view line) = 0;
  // A helper has answered, so its last line of progress is out of date.
  virtual void on_answer() = 0;
};

struct PoolOptions {
  // Starts a process that runs serve_requests(). It is called from several threads, and throws Error on failure.
  std::function<std::unique_ptr<HelperProcess>()> start_helper;
  // Whether the user has given up on names. It is asked from several threads while helpers resolve.
  std::function<bool()> interrupted = [] { return false; };

  // A prepared helper keeps its module's debug information in memory for the rest of the recording, so only a few may.
  std::size_t most_prepared = ResourceLimits().early_helpers();
  // Preparing is done at idle priority until a helper has needed longer than this, and from then on with a small share
  // of a core. So a short recording is not slowed at all, and a long one that leaves no core idle still ends promptly.
  Nanoseconds patience_when_idle = std::chrono::seconds(2);
  // How long resolve() waits for a helper that is still preparing, before it starts another.
  Nanoseconds wait_for_prepared = std::chrono::milliseconds(100);
};

// Reads each module's debug files in a helper process of its own, so that a file that crashes or hangs LLVM costs at
// most that module's names: after a crash, another helper reads less of it. A symbol server that one helper could not
// reach is not asked by later ones.
//
// prepare() moves the reading into the time of the recording: a background thread gives each of the first few modules
// a helper, one at a time, which reads the files and then waits for resolve() to bring the final addresses. Nothing
// more is prepared after the first resolve().
class HelperPool final : public Symbolizer {
 public:
  // The observer and the time source must outlive this.
  HelperPool(PoolOptions options, PoolObserver& observer, const TimeSource& time)
      : options_(std::move(options)), observer_(observer), time_(time) {}
  ~HelperPool() override;

  void prepare(SymbolRequest request) override;
  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override;

 private:
  struct Prepared {
    SymbolRequest request;                  // the latest for its module
    bool is_pending = false;                // the helper has not been sent that request yet
    bool is_busy = false;                   // the background thread has the helper, and is waiting for its answer
    std::unique_ptr<HelperProcess> helper;  // null before the first request, while busy, and after a failure
  };

  void prepare_in_turn();
  std::unique_ptr<HelperProcess> prepare_in(std::unique_ptr<HelperProcess> helper, const SymbolRequest& request);
  std::list<Prepared>::iterator find_prepared(const Module& module);
  std::unique_ptr<HelperProcess> take_prepared(const Module& module);
  // The helper's answer, or nothing if `gives_up` said so first. Throws Error if the helper ended.
  std::optional<std::string> ask(HelperProcess& helper, MessageKind kind, const SymbolRequest& request,
                                 const std::function<bool()>& gives_up);

  const PoolOptions options_;
  PoolObserver& observer_;
  const TimeSource& time_;

  std::mutex mutex_;  // guards what follows, and calls to the observer
  std::condition_variable changed_;
  std::set<std::string> unreachable_servers_;
  std::list<Prepared> prepared_;  // the one that has waited longest for its turn is first
  bool is_resolving_ = false;
  std::atomic<bool> is_ending_ = false;
  bool was_starved_ = false;  // only the preparer uses it
  std::thread preparer_;
};

}  // namespace prof::remote
