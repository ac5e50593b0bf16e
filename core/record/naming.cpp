#include "core/record/naming.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/query/module_owner.h"

namespace prof {
namespace {

struct Job {
  ModuleId module{};
  SymbolRequest request;
  std::optional<ModuleSymbols> result;
};

template <class Value>
void sort_and_drop_repeats(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

std::vector<Job> plan_jobs(const Profile& profile, const NamingOptions& options) {
  Table<ModuleId, SymbolRequest> requests = symbol_requests(profile, options);
  std::vector<Job> jobs;
  for (const ModuleId id : profile.modules.ids()) {
    const auto known = profile.symbols.find(id);
    const bool may_improve = options.seeks_better && profile.modules[id].has_binary() &&
                             !profile.modules[id].identity().empty() && known != profile.symbols.end() &&
                             !known->second.advice.empty();
    if (!profile.modules[id].can_have_names() || (known != profile.symbols.end() && !may_improve)) continue;
    if (!requests[id].addresses.empty()) jobs.push_back({id, std::move(requests[id])});
  }
  // The longest job should not be the last to start.
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) { return job.request.addresses.size(); });
  return jobs;
}

// Past a symbol table, verdicts say why there are no names, and not how many there are.
bool is_better(const ModuleSymbols& found, const ModuleSymbols& known) {
  const auto worth = [](const ModuleSymbols& symbols) {
    std::size_t names = 0;
    for (const auto& entry : symbols.locations)
      names += symbols.symbols[entry.second.back().symbol].is_label ? 0 : entry.second.size();
    return std::pair(-static_cast<int>(std::min(symbols.status, SymbolStatus::Mismatch)), names);
  };
  return worth(found) > worth(known);
}

}  // namespace

Table<ModuleId, SymbolRequest> symbol_requests(const Profile& profile, const NamingOptions& options) {
  std::vector<std::string> program_folders;
  for (const Module& module : profile.modules) {
    if (lower_case(module.name()).ends_with(".exe")) program_folders.emplace_back(folder_of(module.path));
  }
  sort_and_drop_repeats(program_folders);

  Table<ModuleId, SymbolRequest> requests;
  for (const Module& module : profile.modules) {
    const bool lists_functions = module.has_binary() && is_users_own(module, profile.info);
    requests.add({.module = module,
                  .symbol_paths = options.symbol_paths,
                  .program_folders = program_folders,
                  .function_list_limit = lists_functions ? stored_function_limit : 0,
                  .is_named = names_module(profile.info.named_modules, module.path),
                  .is_hurried = options.is_hurried});
  }
  for (const auto& [id, files] : options.held) requests[id].held = files;
  for (const Frame& frame : profile.frames) {
    requests[frame.module].addresses.push_back(frame.lookup_address());
    if (frame.function_start) requests[frame.module].function_starts.push_back(*frame.function_start);
  }
  for (const ModuleId id : requests.ids()) {
    sort_and_drop_repeats(requests[id].addresses);
    sort_and_drop_repeats(requests[id].function_starts);
  }
  return requests;
}

void prepare_names(const Profile& profile, Symbolizer& symbolizer, const NamingOptions& options) {
  for (Job& job : plan_jobs(profile, options)) symbolizer.prepare(std::move(job.request));
}

std::vector<ModuleId> name_frames(Profile& profile, Symbolizer& symbolizer, const NamingOptions& options) {
  std::vector<Job> jobs = plan_jobs(profile, options);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) {
      jobs[index].result = symbolizer.resolve(jobs[index].request);
    }
  };

  std::vector<std::future<void>> workers(std::min(symbolizer.most_at_once(), jobs.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();

  std::vector<ModuleId> improved;
  for (Job& job : jobs) {
    if (!job.result) continue;
    const auto [entry, is_new] = profile.symbols.try_emplace(job.module);
    ModuleSymbols& known = entry->second;
    if (is_new || is_better(*job.result, known)) {
      known = std::move(*job.result);
      improved.push_back(job.module);
    } else if (known.status > SymbolStatus::NamesOnly || job.result->status <= known.status) {
      // The names stay, and the account is that of the search that the user has just seen fail.
      known.tried = std::move(job.result->tried);
      known.advice = std::move(job.result->advice);
      if (job.result->status == SymbolStatus::Mismatch) known.status = SymbolStatus::Mismatch;
    }
  }
  return improved;
}

}  // namespace prof
