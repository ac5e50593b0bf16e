#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/base/text/split.h"
#include "tests/support/skip.h"

namespace prof::test {

void need_tools(const std::vector<std::string>& names) {
  const char* path = std::getenv("PATH");
  for (const std::string& name : names) {
    const auto has_it = [&](std::string_view folder) {
      return access(std::string(folder).append("/").append(name).c_str(), X_OK) == 0;
    };
    if (std::ranges::none_of(split(path ? path : "", ':'), has_it)) skip(name + " is not on PATH; `./dev` installs it");
  }
}

void need_root(const std::string& purpose) {
  if (geteuid() != 0) skip("it needs root, " + purpose);
}

void need_ptrace_attach() {
  int scope = 0;  // a kernel without Yama has no such file, and no such limit
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  if (scope != 0) need_root("or a kernel.yama.ptrace_scope of 0, to attach with ptrace");
}

}  // namespace prof::test
