#include "symbolize/locate/files_of_build.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <deque>

#include "core/base/error.h"
#include "symbolize/image/elf_image.h"

namespace prof {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::size_t most_entries = 50'000;

std::optional<FileOfBuild> if_of_build(const std::string& path, const Module& module) {
  try {
    const ElfImage image(path);
    if (!is_same_build(image.describe(), module)) return std::nullopt;
    const ElfImage::Section* text = image.section(".text");
    return FileOfBuild{path, !text || !text->bytes.empty()};
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<FileOfBuild> files_of_build(const Module& module, const std::vector<std::string>& folders) {
  std::vector<FileOfBuild> found;
  std::size_t entries = 0;
  // The nearest come first, so that one huge folder does not hide its neighbours.
  for (std::deque<std::string> left(folders.begin(), folders.end()); !left.empty(); left.pop_front()) {
    std::error_code failure;
    for (fs::directory_iterator entry(left.front(), failure, /*follow_symlinks=*/false), end;
         !failure && entry != end && ++entries <= most_entries; entry.increment(failure)) {
      if (entry->type() == fs::file_type::directory_file) {
        left.push_back(entry->path());
      } else if (!entry->path().ends_with(".o")) {
        if (std::optional<FileOfBuild> file = if_of_build(entry->path(), module)) found.push_back(std::move(*file));
      }
    }
  }
  std::ranges::sort(found, {}, &FileOfBuild::path);
  return found;
}

}  // namespace prof
