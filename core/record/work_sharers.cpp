#include "core/record/work_sharers.h"

namespace prof {

WorkSharers::~WorkSharers() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkSharers::run(std::size_t parts, std::size_t helpers, const Work& work) {
  while (threads_.size() < helpers) {
    threads_.emplace_back([this] {
      std::unique_lock lock(mutex_);
      for (; !is_ending_; take_parts(lock)) has_work_.wait(lock, [this] { return untaken_ > 0 || is_ending_; });
    });
  }
  std::unique_lock lock(mutex_);
  work_ = &work;
  untaken_ = unfinished_ = parts;
  for (std::size_t woken = 0; woken < helpers; ++woken) has_work_.notify_one();
  take_parts(lock);
  is_done_.wait(lock, [this] { return unfinished_ == 0; });
}

void WorkSharers::take_parts(std::unique_lock<std::mutex>& lock) {
  while (untaken_ > 0) {
    const std::size_t part = --untaken_;
    lock.unlock();
    (*work_)(part);
    lock.lock();
    if (--unfinished_ == 0) is_done_.notify_one();
  }
}

}  // namespace prof
