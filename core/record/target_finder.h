#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/record/process_directory.h"
#include "core/record/sampler.h"

namespace prof {

// Which processes to sample, now and whenever they appear. With neither list, every one.
struct Wanted {
  std::vector<std::string> programs;
  std::vector<std::string> modules;

  bool is_everything() const { return programs.empty() && modules.empty(); }
  bool matches(const ProcessEntry& process) const;
  // Such as "every process that has foo.dll loaded".
  std::string text() const;
};

// What a search has come across, for explaining why it found nothing.
class SeenProcesses {
 public:
  void add(const ProcessEntry& process, const Wanted& wanted);
  void add_denied(const ProcessEntry& process) { denied_.emplace(process.pid, process.birth); }

  // How many could not be inspected, and what would allow it; empty if all could.
  std::string denial_note(const ProcessDirectory& directory) const;
  // The nearest names to the wanted ones, and that note.
  std::string hint(const Wanted& wanted, const ProcessDirectory& directory) const;

 private:
  std::set<std::pair<Pid, std::uint64_t>> denied_;
  std::set<std::string> names_;
};

// Attaches a sampler to each wanted process, once.
class TargetFinder {
 public:
  TargetFinder(Wanted wanted, ProcessDirectory& directory, Sampler& sampler,
               std::function<void(const std::string&)> tell);

  // Does nothing if the last look was only a moment ago.
  void look();

  bool has_attached() const { return has_attached_; }
  std::string denial_note() const { return seen_.denial_note(directory_); }
  // For a search that was stopped before it found anything.
  Error nothing_found() const;

 private:
  void consider(const ProcessEntry& process);

  Wanted wanted_;
  ProcessDirectory& directory_;
  Sampler& sampler_;
  std::function<void(const std::string&)> tell_;
  Clock::time_point next_look_;
  std::set<std::pair<Pid, std::uint64_t>> handled_;
  SeenProcesses seen_;
  bool has_attached_ = false;
};

}  // namespace prof
