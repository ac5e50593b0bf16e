#include "core/record/joining/stack_joiner.h"

#include <algorithm>

#include "core/record/unwinder.h"

namespace prof {
namespace {

constexpr std::uint64_t least_overlap = 256;

}  // namespace

StackJoiner::Result StackJoiner::add(Interner& interner, std::span<const Link> links, bool is_whole,
                                     const ThreadSnapshot& thread) {
  const std::uint64_t rsp = thread.registers[Register::Rsp];
  if (is_whole) {
    bytes_start_ = rsp;
    // The copy can run on far past the root.
    if (has_been_too_deep_) bytes_ = thread.stack.copy(0, links.front().stack_pointer - rsp);
    return {extend(interner, 0, links)};
  }
  const bool is_too_deep = thread.copy_end == CopyEnd::Limit;
  has_been_too_deep_ = has_been_too_deep_ || is_too_deep;
  const std::string bytes = is_too_deep && !bytes_.empty() ? thread.stack.copy() : "";
  const std::optional<Joint> joint = bytes.empty() ? std::nullopt : find_joint(links, rsp, bytes);
  if (!joint) {
    StackId stack = truncated_root;
    for (const Link& link : links) stack = interner.intern(Stack{stack, interner.intern(link.frame)});
    return {stack};
  }
  bytes_.replace(0, rsp + bytes.size() - bytes_start_, bytes);
  bytes_start_ = rsp;
  return {extend(interner, joint->in_known, links.subspan(joint->in_links)), static_cast<std::uint32_t>(links.size())};
}

std::optional<StackJoiner::Joint> StackJoiner::find_joint(std::span<const Link> links, std::uint64_t rsp,
                                                          std::string_view bytes) const {
  const std::uint64_t end = std::min(rsp + bytes.size(), bytes_start_ + bytes_.size());
  const auto link = std::ranges::find_if(
      links, [&](const Link& candidate) { return candidate.stack_pointer + least_overlap <= end; });
  if (link == links.end() || link->stack_pointer < std::max(rsp, bytes_start_)) return std::nullopt;

  const auto known = std::ranges::find(known_, *link, &Known::link);
  const auto outer = link - links.begin();
  if (known == known_.end() || known - known_.begin() < outer || callers_.at(key_of(*link)) == truncated_root)
    return std::nullopt;
  if (static_cast<std::size_t>(known - known_.begin() - outer) + links.size() > max_stack_depth) return std::nullopt;
  const std::size_t size = end - link->stack_pointer;
  const bool is_same =
      std::equal(links.begin(), link, known - outer,
                 [](const Link& own, const Known& earlier) { return own == earlier.link; }) &&
      bytes.compare(link->stack_pointer - rsp, size, bytes_, link->stack_pointer - bytes_start_, size) == 0;
  return is_same
             ? std::optional(Joint{static_cast<std::size_t>(known - known_.begin()), static_cast<std::size_t>(outer)})
             : std::nullopt;
}

// A stack mostly starts as the last one did, and that part needs no lookups.
StackId StackJoiner::extend(Interner& interner, std::size_t kept, std::span<const Link> links) {
  auto [link, shared_end] =
      std::mismatch(links.begin(), links.end(), known_.begin() + static_cast<std::ptrdiff_t>(kept), known_.end(),
                    [](const Link& now, const Known& last) { return now == last.link; });
  known_.erase(shared_end, known_.end());
  StackId stack = known_.empty() ? whole_root : known_.back().stack;
  for (; link != links.end(); ++link) {
    StackId& callers = callers_.try_emplace(key_of(*link), stack).first.value();
    if (callers != stack) callers = truncated_root;
    stack = interner.intern(Stack{stack, interner.intern(link->frame)});
    known_.push_back({*link, stack});
  }
  return stack;
}

}  // namespace prof
