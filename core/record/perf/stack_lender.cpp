#include "core/record/perf/stack_lender.h"

namespace prof {
namespace {

using State = StackLoan::State;

// More than one CPU has on loan at the default rate, so that lending allocates nothing.
constexpr std::size_t most_spare_loans = 64;

}  // namespace

StackBytes StackLender::lend(std::uint64_t position, std::string_view bytes) {
  if (spare_.empty()) spare_.emplace_back(std::make_shared<StackLoan>())->ring = ring_;
  const std::shared_ptr<StackLoan>& loan = in_place_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  loan->position = position;
  loan->in_place = bytes;
  loan->state.store(State::InPlace, std::memory_order_relaxed);
  return StackBytes(loan);
}

std::optional<std::uint64_t> StackLender::recall_before(std::uint64_t position) {
  // These keep their buffers, as a ring that had to recall once is likely to again.
  for (; !recalled_.empty() && recalled_.front()->state == State::Returned; recalled_.pop_front())
    keep_for_reuse(std::move(recalled_.front()));

  for (; !in_place_.empty(); in_place_.pop_front()) {
    std::shared_ptr<StackLoan>& loan = in_place_.front();
    if (loan->state == State::Returned) {
      std::string().swap(loan->copy);
      keep_for_reuse(std::move(loan));
      continue;
    }
    if (loan->position >= position) return loan->position;
    loan->copy = loan->in_place;
    State expected = State::InPlace;  // unless it has just been returned
    loan->state.compare_exchange_strong(expected, State::Recalled);
    recalled_.push_back(std::move(loan));
  }
  return std::nullopt;
}

void StackLender::keep_for_reuse(std::shared_ptr<StackLoan> loan) {
  if (spare_.size() < most_spare_loans) spare_.push_back(std::move(loan));
}

}  // namespace prof
