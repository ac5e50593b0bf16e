#include "platform/linux/processes/process_memory.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

std::size_t read_memory(Tid tid, std::uint64_t address, std::span<char> bytes) {
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
  ssize_t size = process_vm_readv(static_cast<pid_t>(tid), &local, 1, &remote, 1, 0);
  // The seccomp filters of some containers allow ptrace and this file, but not that call.
  if (size < 0 && (errno == EPERM || errno == ENOSYS)) {
    const Descriptor memory(open(proc_path(Pid{number(tid)}, "mem").c_str(), O_RDONLY | O_CLOEXEC));
    if (memory) size = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  }
  return std::max<ssize_t>(size, 0);
}

std::string read_stack(Tid tid, std::uint64_t stack_pointer, std::size_t limit) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(limit);
  return {buffer.get(), read_memory(tid, stack_pointer, {buffer.get(), limit})};
}

}  // namespace prof::platform
