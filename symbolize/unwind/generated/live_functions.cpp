#include "symbolize/unwind/generated/live_functions.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// A dynamic method can go at any collection, so it is checked for every sample that is newer than the last check.
// Another needs its assembly to be unloaded, which takes several collections, and is checked only this often.
constexpr Nanoseconds check_interval = 250ms;
constexpr std::size_t most_misses = 4096;
constexpr Nanoseconds miss_lifetime = 5s;  // a miss is the slowest kind of lookup

}  // namespace

RemoteMemory LiveFunctions::memory() const {
  return RemoteMemory([this](std::uint64_t address, std::span<char> bytes) { return process_.read(address, bytes); });
}

const LiveFunctions::Function* LiveFunctions::known_at(std::uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  return after != functions_.begin() && std::prev(after)->second.range.contains(address) ? &std::prev(after)->second
                                                                                         : nullptr;
}

const LiveFunctions::Function* LiveFunctions::find(const Walk& walk, std::uint64_t address) {
  const TimePoint now = time_.now();
  if (const Function* known = known_at(address)) {
    const bool is_replaced = has_been_replaced(functions_.at(known->range.start));
    if (!is_replaced && now < known->expires) return known;
    if (is_replaced) {
      doubtful_until_.emplace_back(known->range, now);
      dotnet_.expect_changes();
    }
    functions_.erase(known->range.start);
  }
  std::erase_if(doubtful_until_, [&](const auto& entry) { return entry.second < process_.sample_time(); });
  if (std::ranges::any_of(doubtful_until_, [&](const auto& entry) { return entry.first.contains(address); }))
    return nullptr;
  if (const auto miss = misses_.find(address); miss != misses_.end() && now < miss->second) return nullptr;

  std::optional<Function> found = ask(walk, address);
  if (!found || !found->range.contains(address)) {
    if (misses_.size() == most_misses) misses_.clear();
    misses_[address] = time_.now() + miss_lifetime;
    return nullptr;
  }
  const AddressRange range = found->range;
  if (const Function* earlier = known_at(range.start)) functions_.erase(earlier->range.start);
  functions_.erase(functions_.lower_bound(range.start), functions_.lower_bound(range.end));
  found->serial = ++count_;
  found->checked = time_.now();
  // .NET registers tables for its methods too, and its library can miss one while the process runs.
  if (!found->method && dotnet_.has_runtime()) found->expires = found->checked + miss_lifetime;
  return &functions_.emplace(range.start, std::move(*found)).first->second;
}

bool LiveFunctions::has_been_replaced(Function& function) {
  const bool is_dynamic = function.method && function.method->is_dynamic;
  if (process_.sample_time() <= function.checked + (is_dynamic ? 0ns : check_interval)) return false;
  function.checked = time_.now();
  RemoteMemory now = memory();
  return function.code && function.code->is_replaced(now);
}

std::optional<LiveFunctions::Function> LiveFunctions::ask(const Walk& walk, std::uint64_t address) {
  RemoteMemory now = memory();
  std::optional<NamedMethod> method = dotnet_.method_at(walk.space(), address);
  if (const std::optional<std::string> failure = dotnet_.take_failure()) walk.add_caveat(*failure);
  try {
    if (method) {
      const AddressRange range = method->code;
      if (walk.space().find(address)) return Function{.range = range, .method = std::move(method)};
      GeneratedFunction code = GeneratedFunction::of_jitted_method(now, range, method->descriptor);
      return Function{range, std::move(code), std::move(method)};
    }
    const std::optional<std::uint64_t> list = process_.function_table_list();
    std::optional<GeneratedFunction> code = list ? GeneratedFunction::registered_at(now, *list, address) : std::nullopt;
    if (code) return Function{code->range(), std::move(code)};
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has been freed, or the process has ended
  }
  return std::nullopt;
}

}  // namespace prof
