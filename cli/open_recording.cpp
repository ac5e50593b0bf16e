#include "cli/open_recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "cli/child_symbolizer.h"
#include "cli/console.h"
#include "core/base/text/path.h"
#include "core/base/text/replace.h"
#include "core/base/text/shell_word.h"
#include "core/query/coverage.h"
#include "core/query/earlier_code.h"
#include "core/query/evaluator_frames.h"
#include "core/query/health.h"
#include "core/record/naming.h"
#include "core/store/chunk.h"
#include "core/store/reader.h"

namespace prof::cli {

Profile open_recording(const std::string& path, const FilterOptions& filters) {
  store::Recording recording = store::read(path);
  for (const std::string& warning : recording.warnings) print_warning(warning);
  Profile& profile = recording.profile;
  if (std::map<UnseenCause, Nanoseconds> unseen;
      count_samples(profile, unseen) == 0 && profile.calls.functions.empty()) {
    if (!recording.warnings.empty()) {
      throw Error(fmt::format("what can be read of '{}' has no samples", path),
                  "if prof is still recording, wait for its end; otherwise copy the file again, or record again");
    }
    const Error reason = why_no_samples(profile, unseen);
    throw Error(fmt::format("'{}' has no samples: {}", path, reason.what()), reason.hint());
  }
  if (filters.time == "wall" && !profile.info.covers_waiting)
    print_note(fmt::format("--time wall has no effect: '{}' has no waiting time; record with --wall", path));
  std::ranges::copy(filters.typed.modules, std::back_inserter(profile.info.named_modules));
  ChildSymbolizer symbolizer(filters.is_offline);
  name_frames(profile, symbolizer,
              {.symbol_paths = filters.symbol_paths, .seeks_better = !filters.symbol_paths.empty()});
  separate_earlier_code(profile);
  if (!filters.shows_evaluator) fold_evaluator_frames(profile, filters.typed.modules);
  return std::move(profile);
}

void warn_of_missing_symbols(const Selection& selection, const std::string& path) {
  if (const std::optional<std::string> warning = symbol_warning(selection)) {
    print_warning(fmt::format("{}; `prof symbols{}` says why", *warning, file_argument(path)));
  }
}

void list_every_function(Profile& profile, const Filter& filter, const FilterOptions& options) {
  const ResolvedFilter resolved = resolve(Filter{filter.modules, filter.excluded_modules}, profile, Functions(profile));
  Table<ModuleId, SymbolRequest> requests = symbol_requests(profile, {options.symbol_paths});
  ChildSymbolizer symbolizer(options.is_offline);
  for (const ModuleId id : profile.modules.ids()) {
    const Module& module = profile.modules[id];
    if (!resolved.chosen_modules[id] || resolved.excluded_modules[id] || !module.can_have_names()) continue;
    ModuleSymbols& stored = profile.symbols[id];
    std::string reason = "it has no binary";
    if (!stored.lists_every_function && module.has_binary()) {
      requests[id].function_list_limit = std::numeric_limits<std::uint64_t>::max();
      ModuleSymbols found = symbolizer.resolve(requests[id]).value_or(ModuleSymbols{});
      reason = found.tried.empty() ? "it has no symbols" : found.tried.front().path + ": " + found.tried.front().reason;
      if (found.status <= stored.status && found.status != SymbolStatus::Missing) stored = std::move(found);
    }
    if (!stored.lists_every_function) {
      print_warning(fmt::format("only the sampled functions of {} are listed: the recording has no list, and {}",
                                module.name(), reason));
    } else if (stored.status > SymbolStatus::NamesOnly) {
      print_warning(
          fmt::format("only the exported functions of {} are known, as its symbols were not found", module.name()));
    }
  }
}

bool is_recording(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(to_native_path(path), ignored)) return false;
  std::string start(store::magic.size(), '\0');
  std::ifstream(to_native_path(path), std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == store::magic;
}

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code ignored;
  if (output.empty()) return;
  if (std::filesystem::equivalent(to_native_path(output), to_native_path(input), ignored))
    throw Error(fmt::format("-o {} would replace the recording itself", output), "name another file", ErrorKind::Usage);
  if (is_recording(output)) {
    throw Error(fmt::format("-o {} would replace a recording", output),
                fmt::format("name another file; to read that one, use `prof report{}`", file_argument(output)),
                ErrorKind::Usage);
  }
}

std::string file_argument(const std::string& path) { return path == default_recording ? "" : ' ' + shell_word(path); }

std::string naming_recording(std::string advice, const std::string& path) {
  if (path == default_recording) return advice;
  for (const char* command : {"report", "symbols"}) {
    for (const char* rest : {"`", " --"}) {
      advice = replaced(advice, fmt::format("`prof {}{}", command, rest),
                        fmt::format("`prof {}{}{}", command, file_argument(path), rest));
    }
  }
  return advice;
}

int with_hints_naming(const std::string& path, const std::function<int()>& command) {
  try {
    return command();
  } catch (const Error& error) {
    throw Error(error.what(), naming_recording(error.hint(), path), error.kind());
  }
}

}  // namespace prof::cli
