#pragma once

#include <string>
#include <vector>

#include "core/profile/module.h"

namespace prof {

struct FileOfBuild {
  std::string path;
  bool has_code = false;  // otherwise it is only a debug file
};

// The files of an ELF module's build anywhere under these folders, whatever they are called. A host that loads a
// temporary copy, or a memfd, gives a module a name that no file has. Only the first 50,000 entries are looked at.
std::vector<FileOfBuild> files_of_build(const Module& module, const std::vector<std::string>& folders);

}  // namespace prof
