#include "core/record/naming.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace prof {
namespace {

struct Job {
  ModuleId module{};
  SymbolRequest request;
  std::optional<ModuleSymbols> result;
};

std::vector<Job> plan_jobs(const Profile& profile, const NamingOptions& options) {
  Table<ModuleId, std::vector<std::uint64_t>> addresses(profile.modules.size());
  for (const Frame& frame : profile.frames) addresses[frame.module].push_back(frame.lookup_address());

  std::vector<Job> jobs;
  for (const ModuleId id : profile.modules.ids()) {
    const Module& module = profile.modules[id];
    if (!module.has_binary() || profile.symbols.contains(id) || addresses[id].empty()) continue;
    SymbolRequest request{.module = module,
                          .symbol_paths = options.symbol_paths,
                          .addresses = std::move(addresses[id]),
                          .function_list_limit = is_system_path(module.path) ? 0 : stored_function_limit};
    if (const auto held = options.held_paths.find(id); held != options.held_paths.end()) {
      request.held_path = held->second;
    }
    std::ranges::sort(request.addresses);
    request.addresses.erase(std::unique(request.addresses.begin(), request.addresses.end()), request.addresses.end());
    jobs.push_back({id, std::move(request)});
  }
  return jobs;
}

}  // namespace

void name_frames(Profile& profile, Symbolizer& symbolizer, const NamingOptions& options) {
  std::vector<Job> jobs = plan_jobs(profile, options);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) {
      jobs[index].result = symbolizer.resolve(jobs[index].request);
    }
  };

  // Each job can hold a large debug file in memory, so many cores do not mean as many jobs.
  const std::size_t width = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::vector<std::future<void>> workers(std::min(width, jobs.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();

  for (Job& job : jobs) {
    if (job.result) profile.symbols.emplace(job.module, std::move(*job.result));
  }
}

}  // namespace prof
