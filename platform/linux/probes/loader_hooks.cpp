#include "platform/linux/probes/loader_hooks.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/linux/probes/loaded_code.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// musl's loader is also its C library.
bool is_loader(const std::string& path) { return file_name_of(path).starts_with("ld-") || path.ends_with("/libc.so"); }

bool is_c_library(const std::string& path) {
  const std::string_view name = file_name_of(path);
  return name.starts_with("libc.so") || name.starts_with("libc-2") || name.starts_with("ld-musl");
}

}  // namespace

const ProbePlan& LoaderHooks::plan_for(const LoadedCode& code, const Exports& exports) {
  const std::lock_guard lock(mutex_);
  const auto key = std::tuple(code.path, code.version, exports);
  if (!plans_.contains(key)) plans_.emplace(key, plan_(code, exports));
  return plans_.at(key);
}

std::optional<std::uint64_t> LoaderHooks::mailbox_in(Pid pid) const {
  for (const MemoryRegion& region : read_regions(pid).value_or(std::vector<MemoryRegion>{})) {
    // A segment's ID stands for its inode.
    if (region.path.starts_with("/SYSV00000000") && region.inode == static_cast<std::uint64_t>(mailbox_.id()))
      return region.start;
  }
  return std::nullopt;
}

// False if the file has none of the functions, or another's hooks are on them.
bool LoaderHooks::hook(Pid pid, TracedMemory& target, const LoadedCode& code, const Exports& exports) {
  const ProbePlan& plan = plan_for(code, exports);
  if (plan.hooks.empty()) return false;
  stubs::Settings settings = settings_;
  settings.load_bias = plan.load_bias(code.base);

  const std::optional<std::uint64_t> mailbox = mailbox_in(pid);
  const Hook& first = plan.hooks.front();
  if (mailbox && target.read(settings.load_bias + first.address, first.original.size()) != first.original) return true;
  settings.mailbox = mailbox ? *mailbox : target.attach(mailbox_);

  Stubs stubs(target, plan.hooks, settings);
  const std::vector<std::string> failures = stubs.hook(target, real_time());
  const std::lock_guard lock(mutex_);
  stubs_.emplace(pid, std::move(stubs));
  return std::ranges::all_of(failures, &std::string::empty);
}

void LoaderHooks::hook_loader(Pid pid, TracedMemory& target) {
  for (const LoadedCode& code : read_loaded_code(pid, is_loader)) {
    if (hook(pid, target, code, {{"_dl_debug_state", stubs::LoadedCode}})) return;
  }
  if (read_loaded_code(pid, [](const std::string&) { return true; }).empty())
    throw Error("prof may not read its memory, as its program is unreadable or privileged");
  throw Error("it is statically linked, or its loader is not one that prof can hook");
}

void LoaderHooks::hook_execs(Pid pid, TracedMemory& target) {
  const Exports execs{
      {"execve", stubs::BeginProgram}, {"execveat", stubs::BeginProgram}, {"fexecve", stubs::BeginProgram}};
  for (const LoadedCode& code : read_loaded_code(pid, is_c_library)) hook(pid, target, code, execs);
}

void LoaderHooks::forget_ended() {
  const std::lock_guard lock(mutex_);
  std::erase_if(stubs_, [](const auto& entry) {
    TracedMemory target(entry.first);
    return !entry.second.is_mapped_in(target);
  });
}

void LoaderHooks::unhook_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [pid, stubs] : std::exchange(stubs_, {})) {
    try {
      TracedMemory target(pid);
      stubs.unhook(target);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they stay, and do nothing once the mailbox is closed
    }
  }
}

}  // namespace prof::platform
