#include "core/query/thread_starts.h"

#include <algorithm>
#include <array>

#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

// These may be stripped, so all their code counts.
bool starts_threads(const Module& module) {
  constexpr std::array names{"libc.so*",   "libc-2.*",       "ld-*",          "libpthread*", "libstdc++*",
                             "libc++*",    "ntdll.dll",      "kernel32.dll",  "msvcrt.dll",  "ucrtbase*.dll",
                             "msvcp*.dll", "kernelbase.dll", "libwinpthread*"};
  const std::string name = lower_case(module.name());
  return module.kind() == ModuleKind::Kernel || module.kind() == ModuleKind::Unseen ||
         module.kind() == ModuleKind::Probes ||
         std::ranges::any_of(names, [&](const char* glob) { return matches_glob(name, glob); });
}

// The same code, where it is linked into the program.
bool starts_threads(const Function& function) {
  constexpr std::string_view globs =
      "std::* <std::* core::* <core::* <alloc::* <*>::call_once __rust_* _start* __libc_* libc_start_* clone clone3 "
      "__clone* "
      "start_thread execute_native_thread_routine *CRTStartup __scrt_* invoke_main pthread_create_wrapper "
      "_beginthreadex_* thread_start _callthreadstart*";
  const std::string name = base_name(function.name);
  return std::ranges::any_of(split(globs, ' '), [&](std::string_view glob) { return matches_glob(name, glob); });
}

// It runs libraries' constructors and destructors, on threads that were started for something else.
bool is_loader(const Function& function) {
  return function.name.starts_with("Ldr") || function.name.starts_with("_dl_");
}

bool has_names(const Profile& profile, ModuleId module) {
  const auto symbols = profile.symbols.find(module);
  return symbols != profile.symbols.end() && symbols->second.status <= SymbolStatus::NamesOnly;
}

Table<StackId, std::optional<FunctionId>> starts_of_stacks(const Functions& functions) {
  const Profile& profile = functions.profile();
  Table<ModuleId, bool> is_runtime;
  for (const Module& module : profile.modules) is_runtime.add(starts_threads(module));
  Table<StackId, std::optional<FunctionId>> starts(profile.stacks.size());
  Table<StackId, bool> is_still_starting(profile.stacks.size());
  is_still_starting[whole_root] = true;
  for (const StackId id : profile.stacks.ids()) {
    if (is_root(id)) continue;
    const auto [caller, frame] = profile.stacks[id];
    starts[id] = starts[caller];
    if (!is_still_starting[caller]) continue;
    const ModuleId module = profile.frames[frame].module;
    const Function& host = functions[functions.host_of(frame)];
    if (is_loader(host)) continue;
    // An ELF program's entry is the runtime's too, as is what has no name in a module that has names.
    const bool is_unnamed_runtime =
        !host.is_named() &&
        (has_names(profile, module) || (caller == whole_root && profile.modules[module].kind() == ModuleKind::Elf));
    if (!is_runtime[module] && !is_unnamed_runtime) {
      for (const PlaceId place : functions.places_of(frame)) {
        const FunctionId function = functions[place].function;
        if (!starts[id] && !starts_threads(functions[function])) starts[id] = function;
      }
    }
    is_still_starting[id] = !starts[id];
  }
  return starts;
}

}  // namespace

bool is_unnamed(const Profile& profile, const Thread& thread) {
  constexpr std::size_t longest_kernel_name = 15;
  const Process& process = profile.processes[thread.process];
  return thread.name.empty() || (profile.info.system == System::Linux && number(thread.tid) != number(process.pid) &&
                                 thread.name == process.name.substr(0, longest_kernel_name));
}

Table<ThreadId, std::optional<FunctionId>> thread_starts(const Functions& functions) {
  const Profile& profile = functions.profile();
  const Table<StackId, std::optional<FunctionId>> starts = starts_of_stacks(functions);
  // A thread can also run fibers, which have other outermost functions.
  Table<ThreadId, std::map<FunctionId, std::uint64_t>> votes(profile.threads.size());
  for (const Sample& sample : profile.samples) {
    if (starts[sample.stack]) ++votes[sample.thread][*starts[sample.stack]];
  }
  Table<ThreadId, std::optional<FunctionId>> result;
  for (const auto& counts : votes) {
    const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    result.add(most == counts.end() ? std::nullopt : std::optional(most->first));
  }
  return result;
}

}  // namespace prof
