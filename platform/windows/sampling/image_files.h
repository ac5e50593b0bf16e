#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "core/record/address_space.h"
#include "core/record/held_module.h"
#include "core/record/known_sources.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// Finds the file of each loaded image, once. It keeps no file open, so that a DLL can be rebuilt as soon as its host
// lets go of it; the user's own DLLs and PDBs are copied when they are first sampled instead.
class ImageFiles {
 public:
  ImageFiles();

  Mapping mapping_of(const RemoteProcess& process, const LoadedImage& image);

 private:
  // A path, the image's signature, and the time at which its file was written.
  using Key = std::tuple<std::string, std::string, std::uint64_t>;
  KnownSources<Key> sources_;
  std::shared_ptr<CopyBudget> copy_budget_;
};

}  // namespace prof::platform
