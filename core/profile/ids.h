#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace prof {

// Positions in a profile's tables. They are not the operating system's numbers, which get reused.
enum class ModuleId : std::uint32_t {};
enum class FrameId : std::uint32_t {};
enum class StackId : std::uint32_t {};
enum class ProcessId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};

// The operating system's numbers for a process and a thread.
enum class Pid : std::uint32_t {};
enum class Tid : std::uint32_t {};

template <class Id>
constexpr std::uint32_t number(Id id) {
  return static_cast<std::uint32_t>(id);
}

// A vector that only its own kind of ID can index.
template <class Id, class Value>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size, const Value& value = {}) : values_(size, value) {}

  Id add(Value value) {
    values_.push_back(std::move(value));
    return static_cast<Id>(values_.size() - 1);
  }
  void resize(std::size_t size, const Value& value = {}) { values_.resize(size, value); }

  decltype(auto) operator[](Id id) { return values_[number(id)]; }
  decltype(auto) operator[](Id id) const { return values_[number(id)]; }
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

  // Every ID, in ascending order: `for (const FrameId id : frames.ids())`.
  class Ids {
   public:
    explicit Ids(std::uint32_t count) : count_(count) {}
    const Ids& begin() const { return *this; }
    std::uint32_t end() const { return count_; }
    bool operator==(std::uint32_t end) const { return next_ == end; }
    void operator++() { ++next_; }
    Id operator*() const { return static_cast<Id>(next_); }

   private:
    std::uint32_t next_ = 0;
    std::uint32_t count_;
  };
  Ids ids() const { return Ids(static_cast<std::uint32_t>(values_.size())); }

  bool operator==(const Table&) const = default;

 private:
  std::vector<Value> values_;
};

}  // namespace prof
