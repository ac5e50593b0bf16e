#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <set>

#include "core/base/address_range.h"
#include "core/base/error.h"
#include "core/calls/patching/target_memory.h"

namespace prof::test {

// A process as the patcher sees it. A test sets it up and inspects it, and FakeTargetMemory works on it.
struct FakeProcess {
  struct Thread {
    std::uint64_t instruction_pointer = 0;
    bool is_stopped = false;
    std::uint64_t stack_pointer = 0;
  };
  enum class Call { Write, Allocate, Share };

  static constexpr std::uint64_t shared_address = 0x5566'7788'0000;

  std::map<std::uint64_t, std::string> regions;  // by start
  std::vector<AddressRange> reserved;            // in use, but not readable
  std::list<std::string> shared;
  std::size_t forks = 0;                // that have the shared memory too
  std::map<Pid, std::uint64_t> births;  // of the other processes that are running
  std::map<Tid, Thread> threads;
  bool has_ended = false;
  bool has_shadow_stack = false;
  std::set<Call> denied;

  // These run just before the thread is stopped, and just after it is resumed.
  std::function<void(Tid)> before_stop = [](Tid) {};
  std::function<void(Tid)> after_resume = [](Tid) {};
  std::function<void(AddressRange)> before_write = [](AddressRange) {};
  std::vector<Tid> stops;
  std::vector<Tid> resumes;

  // Null unless one region has all of it.
  char* find(std::uint64_t address, std::size_t size) {
    for (auto& [start, region] : regions) {
      if (!has_ended && size <= region.size() && address - start <= region.size() - size)
        return &region[address - start];
    }
    return nullptr;
  }

  bool is_free(AddressRange range) const {
    for (const auto& [start, region] : regions) {
      if (range.overlaps(AddressRange::sized(start, region.size()))) return false;
    }
    return std::ranges::none_of(reserved, [&](const AddressRange& taken) { return range.overlaps(taken); });
  }

  std::size_t stopped_threads() const {
    return std::ranges::count_if(threads, [](const auto& entry) { return entry.second.is_stopped; });
  }
};

class FakeTargetMemory final : public TargetMemory {
 public:
  explicit FakeTargetMemory(FakeProcess& process) : process_(process) {}

  ThreadIdPlace thread_id_place() override { return {}; }
  std::optional<std::uint64_t> birth_of(Pid other) const override {
    const auto found = process_.births.find(other);
    return found == process_.births.end() ? std::nullopt : std::optional(found->second);
  }
  bool has_shadow_stack() const override { return process_.has_shadow_stack; }

  std::vector<std::unique_ptr<TargetThread>> threads() override {
    std::vector<std::unique_ptr<TargetThread>> all;
    all.reserve(process_.threads.size());
    for (const auto& [tid, thread] : process_.threads) all.push_back(std::make_unique<Thread>(process_, tid));
    return all;
  }

  std::optional<std::string> read(std::uint64_t address, std::size_t size) override {
    const char* bytes = process_.find(address, size);
    if (!bytes) return std::nullopt;
    return std::string(bytes, size);
  }

  bool write(std::uint64_t address, std::string_view bytes) override {
    process_.before_write(AddressRange::sized(address, bytes.size()));
    char* place = process_.find(address, bytes.size());
    if (!place || process_.denied.contains(FakeProcess::Call::Write)) return false;
    bytes.copy(place, bytes.size());
    return true;
  }

  std::unique_ptr<CodeMemory> allocate_at(std::uint64_t address, std::size_t size) override {
    if (process_.denied.contains(FakeProcess::Call::Allocate)) throw Error("it allows no new code");
    if (address % allocation_alignment != 0 || !process_.is_free(AddressRange::sized(address, size))) return nullptr;
    return std::make_unique<Code>(process_.regions[address] = std::string(size, '\0'));
  }

  std::unique_ptr<SharedMemory> share(std::size_t size) override {
    if (process_.denied.contains(FakeProcess::Call::Share)) throw Error("it allows no shared memory");
    return std::make_unique<Shared>(process_, process_.shared.emplace_back(size, '\0'));
  }

  std::string last_failure() const override { return "access is denied"; }

 private:
  class Thread final : public TargetThread {
   public:
    Thread(FakeProcess& process, Tid tid) : process_(process), tid_(tid) {}
    ~Thread() override {
      if (!has_stopped_it_) return;
      process_.threads[tid_].is_stopped = false;
      process_.resumes.push_back(tid_);
      process_.after_resume(tid_);
    }

    Tid id() const override { return tid_; }
    bool stop() override {
      process_.before_stop(tid_);
      if (!process_.threads.contains(tid_)) return false;
      process_.stops.push_back(tid_);
      has_stopped_it_ = process_.threads[tid_].is_stopped = true;
      return true;
    }
    std::optional<std::uint64_t> instruction_pointer() override { return process_.threads[tid_].instruction_pointer; }
    std::uint64_t stack_pointer() override { return process_.threads[tid_].stack_pointer; }

   private:
    FakeProcess& process_;
    Tid tid_;
    bool has_stopped_it_ = false;
  };

  class Code final : public CodeMemory {
   public:
    explicit Code(std::string& region) : region_(region) {}

    bool fill(std::string_view bytes) override { return bytes.copy(region_.data(), region_.size()) == bytes.size(); }

   private:
    std::string& region_;
  };

  class Shared final : public SharedMemory {
   public:
    Shared(const FakeProcess& process, std::string& bytes) : process_(process), bytes_(bytes) {}

    std::uint64_t address_in_target() const override { return FakeProcess::shared_address; }
    char* data() override { return bytes_.data(); }
    std::size_t users() const override { return process_.forks + (process_.has_ended ? 0 : 1); }

   private:
    const FakeProcess& process_;
    std::string& bytes_;
  };

  FakeProcess& process_;
};

}  // namespace prof::test
