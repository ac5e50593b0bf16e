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
#include <utility>

#include "cli/live_line.h"
#include "cli/symbol_messages.h"
#include "core/record/symbolizer.h"
#include "platform/helper_process.h"

namespace prof::cli {

// Reads each module's debug files in a prof of its own, so that a file that crashes or hangs LLVM costs only that
// module's names. Downloads show on the terminal.
class ChildSymbolizer final : public Symbolizer {
 public:
  // `interrupted` is asked from several threads while children resolve.
  explicit ChildSymbolizer(std::function<bool()> interrupted = [] { return false; })
      : interrupted_(std::move(interrupted)) {}
  ~ChildSymbolizer() override;

  // The first few modules get a child that reads their files, one module at a time, and then waits for resolve().
  void prepare(SymbolRequest request) override;
  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override;

 private:
  struct Prepared {
    SymbolRequest request;
    bool is_pending = false;
    bool is_busy = false;
    std::unique_ptr<platform::HelperProcess> child;
  };

  void prepare_in_turn();
  std::unique_ptr<platform::HelperProcess> take_prepared(const Module& module);
  // The child's answer, or nothing if `gives_up` said so first. Throws Error if the child ended.
  std::optional<std::string> ask(platform::HelperProcess& child, SymbolMessage kind, const SymbolRequest& request,
                                 const std::function<bool()>& gives_up);

  std::function<bool()> interrupted_;
  std::mutex mutex_;
  std::set<std::string> unreachable_servers_;
  LiveLine line_;

  std::condition_variable changed_;
  std::list<Prepared> prepared_;
  bool is_resolving_ = false;
  std::atomic<bool> is_ending_ = false;
  std::thread preparer_;
};

}  // namespace prof::cli
