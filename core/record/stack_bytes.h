#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace prof {

// A stack that still lies in the ring that the kernel copied it to. See StackLender.
struct StackLoan {
  enum class State : std::uint8_t { InPlace, Recalled, Returned };

  std::shared_ptr<const void> ring;  // keeps the memory mapped
  std::uint64_t position = 0;        // of its record in the ring
  std::string_view in_place;
  std::string copy;  // once it has been recalled
  std::atomic<State> state = State::InPlace;
};

// The bytes of a stack: either its own, or on loan from a ring. The sampler can recall a loan at any moment, and the
// kernel may then write over what view() returned before. So whoever reads a view must afterwards check that
// is_in_place() has not changed, and otherwise read again; it changes at most once.
class StackBytes {
 public:
  StackBytes() = default;
  StackBytes(std::string bytes) : own_(std::move(bytes)) {}
  StackBytes(const char* bytes, std::size_t size) : own_(bytes, size) {}
  explicit StackBytes(std::shared_ptr<StackLoan> loan) : loan_(std::move(loan)) {}
  StackBytes(const StackBytes& other) : own_(other.copy()) {}
  StackBytes(StackBytes&& other) noexcept = default;
  StackBytes& operator=(StackBytes other) noexcept {
    own_.swap(other.own_);
    loan_.swap(other.loan_);
    return *this;
  }
  ~StackBytes() {
    if (loan_) loan_->state.store(StackLoan::State::Returned, std::memory_order_release);
  }

  std::size_t size() const { return loan_ ? loan_->in_place.size() : own_.size(); }
  bool empty() const { return size() == 0; }

  bool is_in_place() const {
    // x86 keeps loads in order, so only the compiler could move the reads of a view past this check.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return loan_ && loan_->state.load(std::memory_order_acquire) == StackLoan::State::InPlace;
  }

  std::string_view view() const {
    if (!loan_) return own_;
    return is_in_place() ? loan_->in_place : std::string_view(loan_->copy);
  }

  // It makes the check itself.
  std::string copy(std::size_t offset = 0, std::size_t size = std::string_view::npos) const {
    const bool was_in_place = is_in_place();
    std::string bytes(view().substr(offset, size));
    if (was_in_place && !is_in_place()) bytes = view().substr(offset, size);
    return bytes;
  }

 private:
  std::string own_;
  std::shared_ptr<StackLoan> loan_;
};

}  // namespace prof
