#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/record/fetcher.h"
#include "symbolize/locate/files_of_build.h"
#include "symbolize/locate/module_names.h"
#include "symbolize/locate/search_path.h"

namespace prof {

// For a debug file that is sound, but belongs to another build. `evidence` says how that is known.
inline Error other_build(const std::string& evidence) {
  return Error("it is from another build: " + evidence, "", ErrorKind::OtherBuild);
}

inline Error unusable_dwarf() {
  return Error("its debug information is damaged, or describes no code", "build it again with -g, and record again");
}

// One module's search for its files. It keeps the account of what was tried, and it alone decides what may be opened:
// paths come from binaries and recordings, which anyone may have made.
class Search {
 public:
  // Opens a candidate and keeps what it needs of it, or throws Error to refuse it.
  using Accept = std::function<void(const std::string& path)>;

  // The fetcher may be null.
  Search(const SymbolRequest& request, Fetcher* fetcher, ModuleNames& names);

  const Module& module() const { return request_.module; }
  const SymbolRequest& request() const { return request_; }
  bool is_users_own() const;
  const std::vector<std::string>& folders() const { return path_.folders; }

  // These give the path of the first candidate that is accepted, or nothing. No path is tried twice as a debug file.
  std::optional<std::string> try_paths(const std::vector<std::string>& paths, const Accept& accept);
  // `file` is what to ask each server for, and where to cache it. Its parts must be plain file names.
  std::optional<std::string> try_servers(const std::vector<std::string>& file, const Accept& accept);
  std::optional<std::string> try_debuginfod(const std::string& build_id, const Accept& accept);

  // Seeks the module's own binary where the recorder holds it, at its recorded path, and in the user's folders.
  template <class Kind>
  std::shared_ptr<const Kind> find_binary() {
    std::shared_ptr<const Kind> image;
    return find_binary([&](const std::string& path) { return image = std::make_shared<Kind>(path); }) ? image : nullptr;
  }
  // Of one of the user's ELF modules: see files_of_build.
  const std::vector<FileOfBuild>& files_in_folders();
  // For paths that the target's own file system may have: adds each under its root, where that is not prof's.
  std::vector<std::string> with_target_root(const std::vector<std::string>& paths) const;
  // The paths at which .gnu_debuglink can lead to a debug file, and the check of its contents.
  std::vector<std::string> debug_link_paths() const;
  void check_debug_link(const Image& image) const;

  void note_failure(const std::string& path, const Error& error);
  // The first reason for which a file was taken for another build's; empty if none was.
  const std::string& debug_mismatch() const { return debug_mismatch_; }
  // The first failure that has a next step of its own, with that step; empty if none had.
  const std::string& failure_advice() const { return failure_advice_; }
  // Whether a file that was tried turned out to be for .NET code.
  bool met_managed_code() const { return met_managed_code_; }
  bool binary_was_replaced() const { return binary_was_replaced_; }

 private:
  bool find_binary(const std::function<std::shared_ptr<const Image>(const std::string&)>& open);
  void check_may_open(const std::string& path) const;
  bool accepts_held_copy(const std::string& path, const Accept& accept) const;
  std::optional<std::string> try_each_server(const std::vector<std::string>& urls, const std::string& build_id,
                                             Patience patience, const Accept& accept);
  std::optional<std::string> try_server(const SearchPath::Server& server, const std::string& file, Patience patience,
                                        const Accept& accept);

  const SymbolRequest& request_;
  Fetcher* fetcher_;
  ModuleNames& names_;
  SearchPath path_;
  std::set<std::string> seen_;
  std::optional<std::vector<FileOfBuild>> files_in_folders_;
  std::string debug_mismatch_;
  std::string failure_advice_;
  bool met_managed_code_ = false;
  bool binary_was_replaced_ = false;
};

// Where a build leaves a module's PDB or linked debug file, and where the next build overwrites it.
std::vector<std::string> debug_paths_of_build(const Module& module);

// 0 when it is not known.
std::int64_t modified_unix_seconds(const std::string& path);

// Whether opening the path could make Windows contact another machine.
bool is_network_path(std::string_view path);

}  // namespace prof
