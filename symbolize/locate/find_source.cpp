#include "symbolize/locate/find_source.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SHA1.h>
#include <llvm/Support/SHA256.h>

#include <algorithm>

#include "core/base/text/comparable_path.h"
#include "core/base/text/line_ends.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/locate/search.h"

namespace prof {
namespace {

constexpr std::size_t largest_source = 256 << 20;

std::string checksum_of(std::string_view text, ChecksumKind kind) {
  const llvm::ArrayRef<std::uint8_t> bytes = llvm::arrayRefFromStringRef(text);
  if (kind == ChecksumKind::Md5) return llvm::toHex(llvm::MD5::hash(bytes), true);
  return kind == ChecksumKind::Sha1 ? llvm::toHex(llvm::SHA1::hash(bytes), true)
                                    : llvm::toHex(llvm::SHA256::hash(bytes), true);
}

std::string doubt_about(const SourceFile& file, const std::string& path, std::string_view bytes,
                        std::int64_t built_unix_seconds) {
  if (file.checksum_kind == ChecksumKind::None) {
    return built_unix_seconds != 0 && modified_unix_seconds(path) > built_unix_seconds
               ? "it was changed after the binary was built"
               : "";
  }
  // A checkout on the other system has other line ends, and the same lines.
  for (const std::string& variant : {std::string(bytes), with_line_ends(bytes, "\n"), with_line_ends(bytes, "\r\n")}) {
    if (checksum_of(variant, file.checksum_kind) == file.checksum) return {};
  }
  return "its checksum is not that of the file that was compiled";
}

// Empty if there is no such file.
std::string real_path(const std::string& path) {
  llvm::SmallString<256> real;
  if (llvm::sys::fs::real_path(path, real)) return {};
  return llvm::sys::path::convert_to_slash(real);
}

bool is_visible_in(const std::string& folder, const std::string& path) {
  std::string root = real_path(with_forward_slashes(folder));
  if (root.empty()) return false;
  if (!root.ends_with('/')) root += '/';
  const std::string file = real_path(path);
  return file.starts_with(root) && file.find("/.", root.size() - 1) == std::string::npos;
}

std::vector<std::string> candidates(const std::string& recorded, const std::vector<std::string>& folders) {
  std::vector<std::string> paths;
  for (std::size_t start = 0; start < recorded.size();
       start = std::min(recorded.find('/', start), recorded.size()) + 1) {
    for (const std::string& folder : folders)
      paths.push_back(with_forward_slashes(folder) + '/' + recorded.substr(start));
  }
  if (!is_network_path(recorded)) paths.push_back(recorded);
  return paths;
}

}  // namespace

std::optional<FoundSource> find_source(const SourceFile& file, const std::vector<std::string>& folders,
                                       std::int64_t built_unix_seconds) {
  std::optional<FoundSource> first;
  for (const std::string& path : candidates(with_forward_slashes(file.path), folders)) {
    try {
      const std::unique_ptr<llvm::MemoryBuffer> bytes = map_file(path);
      if (bytes->getBufferSize() > largest_source) continue;
      FoundSource found{path, bytes->getBuffer().str(),
                        doubt_about(file, path, bytes->getBuffer(), built_unix_seconds)};
      found.matches_checksum = file.checksum_kind != ChecksumKind::None && found.doubt.empty();
      found.is_in_source_path =
          std::ranges::any_of(folders, [&](const std::string& folder) { return is_visible_in(folder, path); });
      if (found.doubt.empty() || file.checksum_kind == ChecksumKind::None) return found;
      if (!first) first = std::move(found);
    } catch (const Error&) {
      continue;
    }
  }
  return first;
}

}  // namespace prof
