#include "core/record/polling/module_tracker.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

// A module mark does not change when a module is unloaded, so the list is also read at this pace.
constexpr Chore::Pace relisting_pace{.shortest = std::chrono::milliseconds(250), .max_share = 0.04};

constexpr Nanoseconds unsettled_after_load = std::chrono::milliseconds(100);
constexpr Nanoseconds unsettled_after_unload = std::chrono::seconds(1);

// A path is no part of it, because Linux changes that when the file is renamed or deleted.
auto identity_of(const CodeRegion& region) { return std::tie(region.range.start, region.range.end, region.file_id); }

// Plugins, which come and go, are kept in folders below these.
bool is_in_library_folder(std::string_view path) {
  constexpr std::array endings{"/lib/", "/lib64/", "-linux-gnu/", "\\system32\\"};
  const std::string folder = lower_case(folder_of(path));
  return path.starts_with('[') || (is_in_system_folder(path) && std::ranges::any_of(endings, [&](const char* ending) {
                                     return folder.ends_with(ending);
                                   }));
}

// Both are sorted by identity.
std::vector<CodeRegion> missing_from(const std::vector<CodeRegion>& list, const std::vector<CodeRegion>& regions) {
  std::vector<CodeRegion> missing;
  std::ranges::set_difference(regions, list, std::back_inserter(missing), {}, identity_of, identity_of);
  return missing;
}

}  // namespace

ModuleTracker::ModuleTracker(Pid pid, PolledProcess& process, PollingContext& context)
    : pid_(pid),
      process_(process),
      context_(context),
      relisting_(relisting_pace),
      interpreter_(context.make_interpreter_reader ? context.make_interpreter_reader() : nullptr) {}

ModuleTracker::Program ModuleTracker::publish(std::vector<Event>& held) {
  const TimePoint start = context_.time.now();
  Program program = Program::Same;
  if (std::optional<ModuleList> list = list_if_changed()) {
    if (!program_path_) {
      // It may have begun another program since its name was first read.
      context_.events.push({start, ProcessRenamed{pid_, process_.name()}});
    } else if (list->program_path != *program_path_) {
      program = Program::New;
      release(held);
      context_.events.push({start, ProcessStarted{pid_, process_.name()}});
      regions_.clear();
    }
    program_path_ = std::move(list->program_path);
    replace_regions(std::move(list->regions), held);
    relisting_.done(start, context_.time.now());
  }
  release(held);
  return program;
}

void ModuleTracker::release(std::vector<Event>& held) {
  for (Event& event : held) context_.events.push(std::move(event));
  held.clear();
}

ModuleTracker::Program ModuleTracker::publish_for_mark(const std::string& mark, std::vector<Event>& held) {
  const auto is_listed = [&] { return !is_reduced_ && last_list_.mark == mark; };
  const Program program = is_listed() ? Program::Same : publish(held);
  if (!is_listed() && program_path_) {
    replace_regions(lasting_modules().regions, held);
    is_reduced_ = true;
  }
  return program;
}

std::optional<ModuleList> ModuleTracker::list_if_changed() {
  const TimePoint start = context_.time.now();
  if (context_.traits.has_cheap_module_mark) {
    const std::optional<std::string> mark = process_.module_mark();
    if (!mark || (mark == last_list_.mark && !is_reduced_ && !relisting_.is_due(start))) return std::nullopt;
  }

  ModuleListing listing = process_.list_modules();
  listing_cost_ = context_.time.now() - start;
  // A loader changes its list in microseconds, so a second reading nearly always succeeds.
  if (std::holds_alternative<ModulesInFlux>(listing)) listing = process_.list_modules();
  if (std::holds_alternative<ModulesInFlux>(listing)) {
    is_reduced_ = true;
    return program_path_ ? std::optional(lasting_modules()) : std::nullopt;
  }
  if (auto* list = std::get_if<ModuleList>(&listing)) {
    last_list_ = std::move(*list);
    if (interpreter_) tell_interpreter_reader();
  } else if (!is_reduced_ || !program_path_) {
    return std::nullopt;
  }
  is_reduced_ = false;
  return last_list_;
}

void ModuleTracker::tell_interpreter_reader() {
  std::vector<InterpreterReader::Binary> binaries;
  for (const CodeRegion& region : last_list_.regions) {
    if (region.headers != 0) binaries.push_back({region.path, region.range, region.headers});
  }
  std::ranges::stable_partition(binaries, [&](const auto& binary) { return binary.path == last_list_.program_path; });
  interpreter_->set_binaries(binaries);
}

// While the list is in flux, only the program and the system's libraries are taken to be there still.
ModuleList ModuleTracker::lasting_modules() const {
  ModuleList list{*program_path_};
  std::ranges::copy_if(regions_, std::back_inserter(list.regions), [&](const CodeRegion& region) {
    return region.file_id == 0 || region.path == list.program_path || is_in_library_folder(region.path);
  });
  return list;
}

void ModuleTracker::replace_regions(std::vector<CodeRegion> regions, std::vector<Event>& held) {
  const TimePoint now = context_.time.now();
  std::ranges::sort(regions, {}, identity_of);
  std::vector<CodeRegion> gone = missing_from(regions, regions_);
  // A runtime grows, splits and protects its generated code all the time, and it is all one module.
  std::erase_if(gone, [](const CodeRegion& region) { return region.file_id == 0; });
  for (const CodeRegion& region : gone) context_.events.push({now, CodeUnmapped{pid_, region.range}});

  if (!gone.empty()) wants_marks_until_ = now + unsettled_after_unload;

  for (const CodeRegion& region : missing_from(regions_, regions)) {
    Event mapped{now, CodeMapped{pid_, process_.mapping_of(region)}};
    if (region.file_id == 0) {
      context_.events.push(std::move(mapped));
      continue;
    }
    // Another may have come and gone at that address since the samples were taken.
    held.push_back(std::move(mapped));
    has_grown_ = true;
    wants_marks_until_ = std::max(wants_marks_until_, now + unsettled_after_load);
  }
  regions_ = std::move(regions);
}

}  // namespace prof
