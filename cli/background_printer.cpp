#include "cli/background_printer.h"

#include "core/base/error.h"

namespace prof::cli {

void BackgroundPrinter::post(std::function<void()> print) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(print));
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  changed_.notify_one();
}

void BackgroundPrinter::post_if_idle(std::function<void()> print) {
  if (const std::lock_guard lock(mutex_); !waiting_.empty()) return;
  post(std::move(print));
}

void BackgroundPrinter::finish() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_finishing_ = true;
    changed_.notify_one();
  }
  thread_.join();
  is_finishing_ = false;
}

void BackgroundPrinter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_finishing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::function<void()> print = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      print();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere else to say that the console has failed
    }
    lock.lock();
  }
}

}  // namespace prof::cli
