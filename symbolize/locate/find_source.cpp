#include "symbolize/locate/find_source.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/SHA1.h>
#include <llvm/Support/SHA256.h>

#include <algorithm>

#include "core/base/text/split.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/locate/search.h"
#include "symbolize/locate/source_encoding.h"

namespace prof {
namespace {

constexpr std::size_t largest_source = 256 << 20;

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\r\n")) continue;
    result += text[at] == '\r' || text[at] == '\n' ? end : text.substr(at, 1);
  }
  return result;
}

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

std::vector<std::string> candidates(std::string recorded, const std::vector<std::string>& folders) {
  std::ranges::replace(recorded, '\\', '/');
  std::vector<std::string> paths;
  for (std::size_t start = 0; start < recorded.size();
       start = std::min(recorded.find('/', start), recorded.size()) + 1) {
    for (std::string folder : folders) {
      std::ranges::replace(folder, '\\', '/');
      paths.push_back(folder.append("/").append(recorded, start));
    }
  }
  if (!is_network_path(recorded)) paths.push_back(recorded);
  return paths;
}

}  // namespace

std::vector<std::string> source_lines(std::string_view bytes) {
  std::string text = with_line_ends(source_as_utf8(bytes), "\n");
  if (text.ends_with('\n')) text.pop_back();
  const std::vector<std::string_view> lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

std::optional<SourceText> find_source(const SourceFile& file, const std::vector<std::string>& folders,
                                      std::int64_t built_unix_seconds) {
  std::optional<SourceText> first;
  for (const std::string& path : candidates(file.path, folders)) {
    try {
      const std::unique_ptr<llvm::MemoryBuffer> bytes = map_file(path);
      if (bytes->getBufferSize() > largest_source) continue;
      SourceText found{path, source_lines(bytes->getBuffer()),
                       doubt_about(file, path, bytes->getBuffer(), built_unix_seconds)};
      if (found.doubt.empty() || file.checksum_kind == ChecksumKind::None) return found;
      if (!first) first = std::move(found);
    } catch (const Error&) {
      continue;
    }
  }
  return first;
}

}  // namespace prof
