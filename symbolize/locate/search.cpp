#include "symbolize/locate/search.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/Chrono.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>

#include <algorithm>
#include <random>

#include "core/base/text/file_name.h"
#include "core/query/module_owner.h"
#include "symbolize/locate/debuginfod_servers.h"

namespace prof {
namespace {

namespace fs = llvm::sys::fs;

bool is_plain_name(const std::string& name) {
  const auto is_special = [](char letter) {
    return static_cast<unsigned char>(letter) < ' ' ||
           std::string_view("/\\:*?\"<>|").find(letter) != std::string_view::npos;
  };
  return name.find_first_not_of(". ") != std::string::npos && std::ranges::none_of(name, is_special);
}

Error offline() { return Error("it was not asked, because of --offline", "", ErrorKind::Unsuitable); }

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

// Where a .gnu_debuglink leads in the binary's own folder. None if it has no link.
std::vector<std::string> linked_paths_beside(const Module& module) {
  const std::string link(file_name_of(module.debug_link().file_name));
  if (link.empty()) return {};
  const std::string folder(folder_of(module.path));
  return {folder + link, folder + ".debug/" + link};
}

}  // namespace

std::int64_t modified_unix_seconds(const std::string& path) {
  fs::file_status status;
  return fs::status(path, status) ? 0 : llvm::sys::toTimeT(status.getLastModificationTime());
}

std::vector<std::string> debug_paths_of_build(const Module& module) {
  if (module.kind() != ModuleKind::Pe || module.pe().pdb.path.empty()) return linked_paths_beside(module);
  const std::string& pdb = module.pe().pdb.path;
  return {pdb, fmt::format("{}{}", folder_of(module.path), file_name_of(pdb))};
}

bool is_network_path(std::string_view path) {
  path = without_extended_prefix(path);
  const auto is_slash = [&](std::size_t at) { return at < path.size() && (path[at] == '/' || path[at] == '\\'); };
  return is_slash(0) && (is_slash(1) || path.substr(1).starts_with("??"));
}

Search::Search(const SymbolRequest& request, Fetcher* fetcher, ModuleNames& names)
    : request_(request), fetcher_(fetcher), names_(names) {
  for (const std::string& list : request.symbol_paths) path_.add(list);
  if (request.module.kind() == ModuleKind::Pe) {
    path_.add(environment("_NT_SYMBOL_PATH"));
    path_.add(environment("_NT_ALT_SYMBOL_PATH"));
  }
  if (request.is_offline) std::erase_if(path_.folders, is_network_path);
}

bool Search::is_users_own() const { return request_.is_named || !is_from_system_vendor(module()); }

void Search::check_may_open(const std::string& path) const {
  if (!is_network_path(path) || path == request_.held.binary) return;
  if (request_.is_offline) throw offline();
  // A module that has just been running from a share has been there already.
  if (!request_.held.binary.empty() && folder_of(path) == folder_of(module().path)) return;
  if (std::ranges::none_of(path_.folders, [&](const std::string& folder) { return path.starts_with(folder + '/'); }))
    throw Error("it is on a network share that you did not name with --symbol-path", "", ErrorKind::Unsuitable);
}

bool Search::accepts_held_copy(const std::string& path, const Accept& accept) const {
  const auto copy = request_.held.debug_copies.find(path);
  if (copy == request_.held.debug_copies.end()) return false;
  try {
    accept(copy->second);
    return true;
  } catch (const Error&) {
    return false;  // the original is tried next, and its failure is the one to tell
  }
}

void Search::note_failure(const std::string& path, const Error& error) {
  if (error.kind() == ErrorKind::OtherBuild && debug_mismatch_.empty()) debug_mismatch_ = path + ": " + error.what();
  if (error.kind() == ErrorKind::ManagedCode) met_managed_code_ = true;
  const bool is_damaged =
      error.kind() == ErrorKind::Other && error.hint().empty() && !is_network_path(path) && fs::is_regular_file(path);
  if (failure_advice_.empty() && (is_damaged || !error.hint().empty())) {
    failure_advice_ =
        fmt::format("{}: {}; {}", path, error.what(),
                    is_damaged ? "put a whole copy in its place, then run `prof symbols --update`" : error.hint());
  }
  names_.tried.push_back({path, error.what()});
}

std::optional<std::string> Search::try_paths(const std::vector<std::string>& paths, const Accept& accept) {
  for (const std::string& path : paths) {
    if (path.empty() || !seen_.insert(path).second) continue;
    try {
      if (accepts_held_copy(path, accept)) return path;
      check_may_open(path);
      accept(path);
      return path;
    } catch (const Error& error) {
      note_failure(path, error);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Search::try_servers(const std::vector<std::string>& file, const Accept& accept) {
  if (!fetcher_ || !std::ranges::all_of(file, is_plain_name)) return std::nullopt;
  for (const SearchPath::Server& server : path_.servers) {
    if (auto path = try_server(server, fmt::format("{}", fmt::join(file, "/")), Patience::Usual, accept)) return path;
  }
  return std::nullopt;
}

std::optional<std::string> Search::try_server(const SearchPath::Server& server, const std::string& file,
                                              Patience patience, const Accept& accept) {
  std::string path;
  std::string partial;
  try {
    path = (server.cache.empty() ? fetcher_->cache_folder() : server.cache) + '/' + file;
    if (request_.is_offline && is_network_path(path)) throw offline();
    if (fs::exists(path) && try_paths({path}, accept)) return path;
    if (request_.is_offline) throw offline();
    partial = fmt::format("{}.{:08x}.part", path, std::random_device()());
    fetcher_->download(server.url, file, partial, patience);
    accept(partial);
    return fs::rename(partial, path) ? partial : path;
  } catch (const Error& error) {
    if (!partial.empty() && !fs::remove(partial, false))
      std::ignore = fs::remove(folder_of(path));  // if that leaves it empty
    note_failure(server.url + '/' + file, error);
    return std::nullopt;
  }
}

std::optional<std::string> Search::try_debuginfod(const std::string& build_id, const Accept& accept) {
  if (!fetcher_ || build_id.empty() || !std::ranges::all_of(build_id, llvm::isHexDigit)) return std::nullopt;
  if (auto path = try_servers({"buildid", build_id, "debuginfo"}, accept)) return path;
  DebuginfodServers servers = DebuginfodServers::of_this_process();
  if (is_users_own()) {
    for (const std::string& url : std::exchange(servers.distributions, {}))
      names_.tried.push_back({url, "it was not asked, as it is a distribution's and the module is yours"});
  }
  // libdebuginfod remembers a miss whichever servers it asked, so it gets only one turn.
  const bool has_both = !servers.users.empty() && !servers.distributions.empty();
  if (auto path = has_both ? try_each_server(servers.users, build_id, Patience::Usual, accept) : std::nullopt)
    return path;
  const std::vector<std::string>& urls = servers.distributions.empty() ? servers.users : servers.distributions;
  const Patience patience = request_.is_hurried && !servers.distributions.empty() ? Patience::Little : Patience::Usual;
  if (urls.empty()) return std::nullopt;
  const std::string list = fmt::format("{}", fmt::join(urls, " "));
  try {
    const std::string path = request_.is_offline
                                 ? fmt::format("{}/{}/debuginfo", fetcher_->debuginfod_cache_folder(), build_id)
                                 : fetcher_->ask_debuginfod(list, build_id, patience);
    // An empty file in its cache stands for a miss.
    if (std::uint64_t size = 0; !fs::file_size(path, size) && size > 0) {
      // It also keeps a wrong answer, such as a login page.
      if (std::optional<std::string> found = try_paths({path}, accept)) return found;
    }
  } catch (const Error& error) {
    note_failure(list, error);
    return std::nullopt;
  }
  return try_each_server(urls, build_id, patience, accept);
}

std::optional<std::string> Search::try_each_server(const std::vector<std::string>& urls, const std::string& build_id,
                                                   Patience patience, const Accept& accept) {
  SearchPath listed;
  for (const std::string& url : urls) listed.add(url);
  for (const SearchPath::Server& server : listed.servers) {
    if (auto path = try_server(server, "buildid/" + build_id + "/debuginfo", patience, accept)) return path;
  }
  return std::nullopt;
}

bool Search::find_binary(const std::function<std::shared_ptr<const Image>(const std::string&)>& open) {
  const Accept accept = [&](const std::string& path) {
    std::shared_ptr<const Image> image = open(path);
    if (!is_same_build(image->describe(), module())) {
      binary_was_replaced_ = binary_was_replaced_ || path == module().path;
      throw Error("it is another build than the one recorded", "", ErrorKind::Unsuitable);
    }
    names_.binary = std::move(image);
    names_.built_unix_seconds = modified_unix_seconds(path);
  };
  if (module().identity().empty()) {
    names_.tried.push_back({module().path, "it could not be read while recording, so no file can be matched to it"});
    return false;
  }
  // The held path means nothing to the user, so it is neither the source nor an attempt.
  if (request_.held.binary != module().path && try_paths({request_.held.binary}, accept)) {
    names_.source = module().path;
    return true;
  }
  names_.tried.clear();
  failure_advice_.clear();
  const std::string_view name = module().name();
  std::vector<std::string> paths{module().path};
  for (const std::string& folder : folders()) {
    paths.push_back(fmt::format("{}/{}", folder, name));
    if (module().kind() != ModuleKind::Pe || !fs::is_directory(paths.back())) continue;
    paths.back() += fmt::format("/{:08X}{:x}/{}", module().pe().timestamp, module().pe().image_size, name);
  }
  names_.source = try_paths(paths, accept).value_or("");
  for (std::size_t index = 0; !names_.binary && index < files_in_folders().size(); ++index) {
    const FileOfBuild& file = files_in_folders()[index];
    if (file.has_code) names_.source = try_paths({file.path}, accept).value_or("");
  }
  if (names_.binary) seen_ = {names_.source};
  return names_.binary != nullptr;
}

const std::vector<FileOfBuild>& Search::files_in_folders() {
  if (files_in_folders_) return *files_in_folders_;
  const bool is_worth_it = module().kind() == ModuleKind::Elf && is_users_own();
  return files_in_folders_.emplace(is_worth_it ? files_of_build(module(), folders()) : std::vector<FileOfBuild>());
}

std::vector<std::string> Search::with_target_root(const std::vector<std::string>& paths) const {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    const std::string inside = request_.held.root + path;
    if (path.starts_with('/') && inside != path && fs::exists(inside)) all.push_back(inside);
    all.push_back(path);
  }
  return all;
}

std::vector<std::string> Search::debug_link_paths() const {
  std::vector<std::string> paths = linked_paths_beside(module());
  if (paths.empty()) return paths;
  const std::string beside = paths.front();
  if (beside.starts_with('/')) paths.push_back("/usr/lib/debug" + beside);
  for (const std::string& extra : folders()) paths.push_back(fmt::format("{}/{}", extra, file_name_of(beside)));
  return paths;
}

void Search::check_debug_link(const Image& image) const {
  if (module().debug_link().file_name.empty())
    throw other_build("neither its code nor a build ID matches the binary's, which has no debug link to match by");
  const std::uint32_t checksum = llvm::crc32(llvm::arrayRefFromStringRef(image.file_bytes()));
  if (checksum == module().debug_link().crc) return;
  throw other_build(
      fmt::format("its checksum is {:08x}, and the binary asks for {:08x}", checksum, module().debug_link().crc));
}

}  // namespace prof
