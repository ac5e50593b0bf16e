#include "platform/linux/probes/traced_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <thread>

#include "core/base/byte_reader.h"
#include "core/base/clock.h"
#include "core/profile/arch.h"
#include "platform/known_work.h"
#include "platform/linux/probes/injected_call.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/process_memory.h"
#include "platform/linux/processes/traced_registers.h"
#include "platform/linux/sampling/attach_errors.h"

namespace prof::platform {
namespace {

// Offsets in the C library's thread block.
struct ThreadBlock {
  std::uint32_t glibc_id;
  std::uint32_t musl_id;
  std::uint32_t glibc_self;  // the block's own address
};
constexpr ThreadBlock thread_block_64{0x2d0, 0x30, 0x10};
constexpr ThreadBlock thread_block_32{0x68, 0x18, 0x8};

class Thread final : public TargetThread {
 public:
  Thread(Pid pid, Tid tid, Tracee::Group& group, Descriptor& memory)
      : pid_(pid), tid_(tid), group_(group), memory_(memory) {}
  Thread(const Thread&) = delete;
  ~Thread() override {
    if (tracee_) memory_ = {};
  }

  Tid id() const override { return tid_; }
  bool stop() override { return (tracee_ = Tracee::stop(pid_, tid_, &group_)) != nullptr; }
  std::optional<std::uint64_t> instruction_pointer() override { return tracee_->registers().rip; }
  std::uint64_t stack_pointer() override { return tracee_->registers().rsp; }

 private:
  Pid pid_;
  Tid tid_;
  Tracee::Group& group_;
  Descriptor& memory_;
  std::unique_ptr<Tracee> tracee_;
};

class SharedData final : public SharedMemory {
 public:
  SharedData(TracedMemory& target, std::size_t size)
      : segment_(size, SharedSegment::Use::Data), address_(target.attach(segment_)) {}

  std::uint64_t address_in_target() const override { return address_; }
  char* data() override { return segment_.data(); }
  std::size_t users() const override { return segment_.users(); }

 private:
  SharedSegment segment_;
  std::uint64_t address_;
};

struct SharedCode final : CodeMemory {
  explicit SharedCode(std::size_t size) : segment(size, SharedSegment::Use::Code) {}

  bool fill(std::string_view bytes) override { return bytes.copy(segment.data(), bytes.size()) > 0; }

  SharedSegment segment;
};

bool is_in_own_namespace(Pid pid, const std::string& kind) {
  std::error_code unreadable;
  const std::filesystem::path theirs = std::filesystem::read_symlink(proc_path(pid, "ns/" + kind), unreadable);
  return unreadable || theirs == std::filesystem::read_symlink("/proc/self/ns/" + kind, unreadable);
}

std::string seccomp_state(Pid thread) {
  return read_status_field(thread, "Seccomp") + read_status_field(thread, "Seccomp_filters");
}

uid_t effective_user(Pid pid) {
  const std::string users = read_status_field(pid, "Uid");
  std::string_view text = users;
  take_word(text);  // the real one
  return static_cast<uid_t>(take_number(text));
}

// A request to stop cannot be taken back, and the threads that had stopped would wait with prof for this one.
void await_interruptible(Pid pid, Tid tid) {
  constexpr std::chrono::seconds patience{1};
  const TimePoint end = Clock::now() + patience;
  while (read_status(pid, tid).value_or(TaskStatus{}).state == 'D') {
    if (Clock::now() > end) {
      throw Error(fmt::format("thread {} of process {} cannot be stopped", number(tid), number(pid)),
                  "it is in an uninterruptible wait, as for a file server or for a child of vfork");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace

Error no_executable_memory(std::string_view who, int reason) {
  return Error(fmt::format("{} may have no executable memory for stubs: {}", who, std::strerror(reason)),
               "a security policy, such as SELinux's execmem or MemoryDenyWriteExecute, forbids it");
}

bool TracedMemory::has_shadow_stack() const {
  return read_status_field(pid_, "x86_Thread_features").find("shstk") != std::string::npos;
}

std::optional<std::uint64_t> TracedMemory::birth_of(Pid other) const { return birth_of_running(other); }

// A stop cuts a long write or a recv with MSG_WAITALL short, so no more threads are stopped than need be.
std::vector<Tid> TracedMemory::threads_to_stop() const {
  return held_thread_ && held_thread_->is_still_held() ? std::vector{held_thread_->tid} : list_threads(pid_);
}

std::unique_ptr<Tracee> TracedMemory::stop_one_thread() {
  for (const Tid tid : threads_to_stop()) {
    await_interruptible(pid_, tid);
    if (std::unique_ptr<Tracee> thread = Tracee::stop(pid_, tid)) return thread;
  }
  throw no_such_process(pid_);
}

ThreadIdPlace TracedMemory::thread_id_place() {
  check_may_inject();
  const std::unique_ptr<Tracee> thread = stop_one_thread();
  const user_regs_struct& state = thread->registers();
  const std::uint64_t block = is_32_bit(state) ? state.gs_base : state.fs_base;
  if (block == 0) throw Error("it has no thread-local storage yet", "", ErrorKind::StillStarting);
  const auto has_at = [&](std::uint32_t offset, std::uint64_t value) {
    const std::optional<std::string> bytes = read(block + offset, sizeof(std::uint32_t));
    return bytes && ByteReader(*bytes).fixed<std::uint32_t>() == static_cast<std::uint32_t>(value);
  };
  const ThreadBlock& layout = is_32_bit(state) ? thread_block_32 : thread_block_64;
  for (const std::uint32_t offset : {layout.glibc_id, layout.musl_id}) {
    if (has_at(offset, thread->tid())) return {.offset = offset};
  }
  if (thread->tid() == static_cast<pid_t>(pid_) && has_at(layout.glibc_id, 0) && has_at(layout.glibc_self, block))
    return {.offset = layout.glibc_id, .where_zero = Tid{number(pid_)}};
  throw Error(fmt::format("process {} does not keep its threads' IDs as glibc and musl do", number(pid_)),
              "stubs need them");
}

std::vector<std::unique_ptr<TargetThread>> TracedMemory::threads() {
  std::vector<std::unique_ptr<TargetThread>> all;
  for (const Tid tid : only_thread_ ? std::vector<Tid>() : threads_to_stop()) {
    if (stopped_.empty()) await_interruptible(pid_, tid);
    all.push_back(std::make_unique<Thread>(pid_, tid, stopped_, memory_));
  }
  return all;
}

std::optional<std::string> TracedMemory::read(std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  const auto read_through = [&](Pid thread) { return read_memory(Tid{number(thread)}, address, bytes) == size; };
  if (read_through(pid_) || (errno == ESRCH && read_through(live_thread_of(pid_)))) return bytes;
  last_error_ = errno;
  return std::nullopt;
}

// The file stands for the memory that the process has when it is opened, so it is kept only while that cannot change.
bool TracedMemory::write(std::uint64_t address, std::string_view bytes) {
  if (!memory_) memory_ = Descriptor(open(proc_path(live_thread_of(pid_), "mem").c_str(), O_WRONLY | O_CLOEXEC));
  if (memory_ && pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes))
    return true;
  last_error_ = errno;
  return false;
}

std::string TracedMemory::last_failure() const { return std::strerror(last_error_); }

void TracedMemory::check_may_inject() const {
  const Pid thread = held_thread_ ? Pid{number(held_thread_->tid)} : live_thread_of(pid_);
  if (!is_in_own_namespace(thread, "ipc") || !is_in_own_namespace(thread, "pid")) {
    throw Error(fmt::format("process {} is in another container, so it cannot share memory with prof", number(pid_)),
                "run prof inside that container");
  }
  // CAP_SYS_PTRACE is not enough for that file.
  if (!Descriptor(open(proc_path(thread, "mem").c_str(), O_WRONLY | O_CLOEXEC)) && errno == EACCES) {
    throw Error(fmt::format("prof may not write to the memory of process {}", number(pid_)),
                "run prof as its user, or with sudo");
  }
  // A filter can kill a process for a call that it forbids, and cannot be read without privileges. As many filters as
  // prof has are taken to be the same ones, such as a container's, under which prof has made the call itself.
  if (const std::string state = seccomp_state(thread);
      !state.empty() && state != seccomp_state(own_pid()) && state != "00") {
    throw Error(
        fmt::format("process {} has a seccomp filter of its own, which could kill it for mapping stubs", number(pid_)),
        "turn its sandbox off");
  }
}

std::int64_t TracedMemory::call_shmat(const SharedSegment& segment, std::uint64_t address, int flags) {
  const std::unique_ptr<Tracee> stopped = only_thread_ ? nullptr : stop_one_thread();
  Tracee& thread = stopped ? *stopped : *only_thread_;
  check_may_inject();
  const bool is_narrow = is_32_bit(thread.registers());
  if (is_narrow && address >= end_of_32_bit_addresses) return -EINVAL;
  segment.give_to(effective_user(pid_));
  const SystemCall call{static_cast<std::uint64_t>(is_narrow ? calls_32::shmat : SYS_shmat),
                        {static_cast<std::uint64_t>(segment.id()), address, static_cast<std::uint64_t>(flags)}};
  const std::optional<std::int64_t> result = inject_call(static_cast<Pid>(thread.tid()), thread, call);
  segment.give_to(geteuid());
  if (result == -ENOSYS && is_narrow) throw Error("patching a 32-bit process needs Linux 5.1 or later");
  if (result) return *result;
  throw Error(fmt::format("cannot run code in process {}", number(pid_)), "it may have ended, or its code is sealed");
}

std::uint64_t TracedMemory::attach(const SharedSegment& segment) {
  const std::int64_t address = call_shmat(segment, 0, 0);
  if (address >= 0) return address;
  throw Error(
      fmt::format("process {} cannot map prof's counters: {}", number(pid_), std::strerror(-static_cast<int>(address))),
      "a security policy or a limit on its memory forbids it");
}

std::unique_ptr<SharedMemory> TracedMemory::share(std::size_t size) {
  return std::make_unique<SharedData>(*this, size);
}

std::unique_ptr<CodeMemory> TracedMemory::allocate_at(std::uint64_t address, std::size_t size) {
  if (used_.empty()) {
    for (const MemoryRegion& region : read_regions(pid_).value_or(std::vector<MemoryRegion>{}))
      used_.push_back({region.start, region.end});
  }
  const AddressRange wanted = AddressRange::sized(address, size);
  if (std::ranges::any_of(used_, [&](const AddressRange& range) { return range.overlaps(wanted); })) return nullptr;
  used_.clear();

  auto code = std::make_unique<SharedCode>(size);
  const std::int64_t result = call_shmat(code->segment, address, SHM_EXEC | SHM_RDONLY);
  if (result == -EINVAL) return nullptr;  // another thread has just taken the place
  if (result < 0) throw no_executable_memory(fmt::format("process {}", number(pid_)), -static_cast<int>(result));
  return code;
}

}  // namespace prof::platform
