#include "platform/linux/sampling/thread_probe.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

Descriptor open_file(Pid pid, Tid tid, std::string_view name) {
  return Descriptor(open(proc_path(pid, tid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

using Line = std::array<char, 96>;

std::string_view read_start(const Descriptor& file, Line& buffer) {
  const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

}  // namespace

ThreadProbe::ThreadProbe(Pid pid, Tid tid) : pid_(pid), tid_(tid), schedule_(open_file(pid, tid, "schedstat")) {}

std::optional<ThreadActivity> ThreadProbe::activity() const {
  Line buffer;
  std::string_view text = read_start(schedule_, buffer);
  if (text.empty()) return std::nullopt;
  const Nanoseconds cpu_time(take_number(text));
  take_word(text);  // its time in the run queue
  return ThreadActivity{cpu_time, take_number(text)};
}

bool ThreadProbe::is_runnable() const {
  if (!status_) status_ = open_file(pid_, tid_, "stat");
  Line buffer;
  const std::string_view text = read_start(status_, buffer);
  const std::size_t name_end = text.rfind(')');
  return name_end != std::string_view::npos && text.substr(name_end).starts_with(") R");
}

std::string read_stack(Tid tid, std::uint64_t stack_pointer, std::size_t limit) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(limit);
  const iovec local{buffer.get(), limit};
  const iovec remote{reinterpret_cast<void*>(stack_pointer), limit};
  const ssize_t size = process_vm_readv(static_cast<pid_t>(tid), &local, 1, &remote, 1, 0);
  return {buffer.get(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

}  // namespace prof::platform
