#include "core/query/choose_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/nearest.h"
#include "core/base/text/source_path.h"
#include "core/query/function_labels.h"
#include "core/query/function_search.h"
#include "core/query/hotspots.h"
#include "core/query/lines.h"

namespace prof {
namespace {

// As editors and compilers write a place: "a.cpp:12", "a.cpp:12:5" or "a.cpp(12)".
struct TypedPlace {
  explicit TypedPlace(std::string_view typed) : path(typed) {
    if (path.ends_with(')') && path.find('.') < path.rfind('(') && take_line('(', 1)) return;
    if (take_line(':', 0)) take_line(':', 0);
  }

  bool take_line(char opening, std::size_t closing_size) {
    const std::size_t start = path.rfind(opening);
    if (start == std::string_view::npos) return false;
    const char* end = path.data() + path.size() - closing_size;
    std::uint32_t number = 0;
    const auto parsed = std::from_chars(path.data() + start + 1, end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end) return false;
    path = path.substr(0, start);
    line = number;
    return true;
  }

  std::string_view path;
  std::uint32_t line = 0;
};

bool has_source_extension(std::string_view path) {
  constexpr std::string_view extensions[] = {".c",   ".cc",  ".cpp", ".cxx", ".h",  ".hh",
                                             ".hpp", ".inl", ".rs",  ".cs",  ".py", ".f90"};
  return std::ranges::any_of(extensions, [&](std::string_view extension) { return path.ends_with(extension); });
}

struct KnownFile {
  SourceChoice choice;
  std::string path;                           // in its own case
  std::map<std::string, ModuleId> checksums;  // of the entries that have samples
  bool is_sampled = false;
};

// The source files of the shown modules, by a path that is the same for every spelling.
class KnownFiles {
 public:
  explicit KnownFiles(const Selection& selection) : ignores_case_(selection.profile().info.system == System::Windows) {
    const Functions& functions = selection.functions();
    const Table<PlaceId, bool> is_sampled = sampled_places(selection);
    std::set<const SourceFile*> sampled;
    for (const PlaceId place : functions.place_ids()) {
      if (is_sampled[place]) sampled.insert(functions[place].file);
    }
    for (const auto& [module, symbols] : selection.profile().symbols) {
      if (!selection.shows(module)) continue;
      for (const SourceFile& entry : symbols.files) {
        KnownFile& file = files_[key_of(entry.path)];
        file.path = normal_source_path(entry.path);
        if (!sampled.contains(&entry)) continue;
        file.is_sampled = true;
        file.choice.module = module;
        file.choice.entries.insert(&entry);
        if (!entry.checksum.empty()) file.checksums.emplace(entry.checksum, module);
      }
    }
  }

  // Those that share most of their path's end with this one. Of equals, one that it spells in full wins.
  std::vector<const KnownFile*> best_for(std::string_view path) const {
    const std::string key = key_of(path);
    if (const auto exact = files_.find(key); exact != files_.end() && exact->second.is_sampled) return {&exact->second};
    std::vector<const KnownFile*> best;
    std::size_t most_shared = 1;
    for (const auto& [own_key, file] : files_) {
      const std::size_t shared = shared_last_names(key, own_key);
      if (shared > most_shared) best.clear();
      most_shared = std::max(most_shared, shared);
      if (shared == most_shared) best.push_back(&file);
    }
    return best;
  }

  Error no_match(std::string_view typed, const Filter& filter) const {
    std::set<std::string> distinct;
    for (const auto& [key, file] : files_) {
      if (file.is_sampled) distinct.emplace(file_name_of(file.path));
    }
    const std::vector<std::string> names(distinct.begin(), distinct.end());
    std::vector<std::string> similar;
    for (const std::size_t index : nearest(file_name_of(typed), names)) similar.push_back(names[index]);
    return Error(fmt::format("no source file with samples matches '{}'{}", typed,
                             filter.text().empty() ? "" : " under " + filter.text()),
                 names.empty() ? "the recording has no line information there; `prof symbols` says why"
                               : fmt::format("the nearest are: {}", fmt::join(similar, ", ")));
  }

 private:
  std::string key_of(std::string_view path) const {
    return ignores_case_ ? lower_case(normal_source_path(path)) : normal_source_path(path);
  }

  bool ignores_case_;
  std::map<std::string, KnownFile> files_;
};

// Lines of two versions of a file cannot be added up.
void refuse_several_versions(const Profile& profile, const KnownFile& file) {
  std::set<std::size_t> lengths;  // each kind of checksum has its own
  for (const auto& [checksum, module] : file.checksums) lengths.insert(checksum.size());
  if (lengths.size() == file.checksums.size()) return;
  std::string hint = "choose one with:";
  for (const auto& [checksum, module] : file.checksums)
    hint += "\n  --module " + module_label(profile, profile.modules[module]);
  throw Error(fmt::format("the recording has code from {} versions of {}", file.checksums.size(), file.path), hint);
}

}  // namespace

std::optional<SourceChoice> choose_source(const Selection& selection, const std::string& typed) {
  const TypedPlace place(typed);
  const Table<ModuleId, bool> all_modules(selection.profile().modules.size(), true);
  if (!functions_named(typed, selection.functions(), all_modules).empty()) return std::nullopt;
  const KnownFiles known(selection);
  std::vector<const KnownFile*> files = known.best_for(place.path);
  if (files.empty()) {
    if (place.line > 0 || has_source_extension(place.path)) throw known.no_match(place.path, selection.filter());
    return std::nullopt;
  }

  std::erase_if(files, [](const KnownFile* file) { return !file->is_sampled; });
  if (files.empty())
    throw Error(fmt::format("{} has no samples", place.path),
                "`prof report --group-by file` lists the files that have");
  if (files.size() > 1) {
    std::string hint = "type more of its path:";
    for (const KnownFile* file : files) hint += "\n  " + file->path;
    throw Error(fmt::format("'{}' could be any of {} files", place.path, files.size()), hint);
  }
  refuse_several_versions(selection.profile(), *files.front());
  SourceChoice choice = files.front()->choice;
  choice.line = place.line;
  return choice;
}

FunctionId hottest_function_in(const Selection& selection, const SourceChoice& source) {
  const Functions& functions = selection.functions();
  const Table<PlaceId, bool> is_sampled = sampled_places(selection);
  const Table<FunctionId, Times> times = times_by_function(selection);
  std::optional<FunctionId> hottest;
  const auto rank = [&](FunctionId id) {
    return std::pair(times[id].own().with_waiting(), times[id].total.with_waiting());
  };
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    if (!is_sampled[id] || !source.entries.contains(place.file) || (source.line > 0 && place.line != source.line))
      continue;
    if (!hottest || rank(place.function) > rank(*hottest)) hottest = place.function;
  }
  if (hottest) return *hottest;
  throw Error(fmt::format("line {} has no samples, so its function is not known", source.line),
              "leave out --asm to see which lines have, or name the function");
}

}  // namespace prof
