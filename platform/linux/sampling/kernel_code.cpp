#include "platform/linux/sampling/kernel_code.h"

#include <algorithm>
#include <limits>

#include "core/base/text/split.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

std::vector<KernelCodeFound> find_kernel_code() {
  const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  const auto kernel_module = [&](std::string path) {
    return Module{KernelOrigin{boot.substr(0, boot.find('\n'))}, std::move(path)};
  };
  std::vector<KernelCodeFound> code{{{0, std::numeric_limits<std::uint64_t>::max()}, kernel_module("vmlinux")}};

  const std::string modules = read_file("/proc/modules").value_or("");
  for (std::string_view line : split(modules, '\n')) {
    const std::string name(take_word(line));
    const std::uint64_t size = take_number(line);
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);  // its users and its state
    const std::uint64_t start = take_number(line, 16);              // hidden as 0 from most users
    if (start != 0) code.push_back({AddressRange::sized(start, size), kernel_module(name + ".ko")});
  }
  // The size includes data that newer kernels keep elsewhere, so a module ends where the next one starts.
  std::ranges::sort(code, {}, [](const KernelCodeFound& found) { return found.range.start; });
  return code;
}

}  // namespace prof::platform
