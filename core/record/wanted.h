#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/record/process_directory.h"

namespace prof {

// Which processes to sample, now and whenever they appear. With neither list, every one.
struct Wanted {
  std::vector<std::string> programs;
  std::vector<std::string> modules;

  bool is_everything() const { return programs.empty() && modules.empty(); }
  bool matches(const ProcessEntry& process) const;
  // Whether a process of that name may be opened to see if it matches. Security software takes a program that opens
  // Windows' lsass.exe for a thief of passwords, so that one is opened only if it is asked for by name.
  bool may_open(std::string_view program) const;
  // Such as "processes that load foo.dll".
  std::string text() const;
};

// What a search has come across, for explaining why it found nothing.
class SeenProcesses {
 public:
  void add(const ProcessEntry& process, const Wanted& wanted);
  void add_denied(Pid pid) { denied_.insert(pid); }
  // For a process that was denied at first, and could be opened later.
  void remove_denied(Pid pid) { denied_.erase(pid); }

  // How many could not be inspected, and what would allow it; empty if all could.
  std::string denial_note(const ProcessDirectory& directory) const;
  // The nearest names to the wanted ones, and that note.
  std::string hint(const Wanted& wanted, const ProcessDirectory& directory) const;

 private:
  std::set<Pid> denied_;
  std::set<std::string> names_;
};

}  // namespace prof
