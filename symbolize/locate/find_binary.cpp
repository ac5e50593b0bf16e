#include "symbolize/locate/find_binary.h"

#include <llvm/Support/Chrono.h>
#include <llvm/Support/FileSystem.h>

#include "core/error.h"
#include "core/text/file_name.h"

namespace prof {
namespace {

std::int64_t modified_unix_seconds(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) return 0;
  return llvm::sys::toTimeT(status.getLastModificationTime());
}

}  // namespace

void find_binary(const SymbolRequest& request, const OpenImage& open, ModuleNames& names) {
  const Module& module = request.module;
  if (!module.identity.is_known()) {
    names.tried.push_back({module.path, "it could not be read while recording, so no file can be matched to it"});
    return;
  }
  std::vector<std::string> paths{module.path};
  if (!request.held_path.empty()) paths.insert(paths.begin(), request.held_path);
  for (const std::string& folder : request.symbol_paths) paths.push_back(folder + '/' + std::string(module.name()));

  for (const std::string& path : paths) {
    try {
      std::shared_ptr<const Image> image = open(path);
      if (image->describe().identity != module.identity) throw Error("it is another build than the one recorded");
      names.binary = std::move(image);
      names.built_unix_seconds = modified_unix_seconds(path);
      return;
    } catch (const Error& error) {
      // The held path means nothing to the user, and the recorded path is tried next.
      if (path != request.held_path || path == module.path) names.tried.push_back({path, error.what()});
    }
  }
}

std::vector<std::string> debug_link_paths(const SymbolRequest& request) {
  const std::string link(file_name_of(request.module.debug_link));
  if (link.empty()) return {};
  const std::string folder(folder_of(request.module.path));
  std::vector<std::string> paths{folder + link, folder + ".debug/" + link};
  if (folder.starts_with('/')) paths.push_back("/usr/lib/debug" + folder + link);
  for (const std::string& extra : request.symbol_paths) paths.push_back((extra + '/').append(link));
  return paths;
}

}  // namespace prof
