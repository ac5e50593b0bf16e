#include "symbolize/unwind/pdata/pe_code.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <tuple>

#include "symbolize/code/encoding.h"
#include "symbolize/image/llvm_file.h"

namespace prof {
namespace {

namespace fs = llvm::sys::fs;

// Opening a file on Windows costs far more than reading a few more pages of it.
constexpr std::size_t block_size = 16 << 10;

template <class PathOrHandle>
FileVersion version_of(const PathOrHandle& file) {
  fs::file_status status;
  if (const std::error_code failure = fs::status(file, status)) throw Error(failure.message());
  return {status.getSize(), status.getLastModificationTime().time_since_epoch()};
}

// A file that is open for reading. Others may still write, rename and delete it.
class OpenFile {
 public:
  explicit OpenFile(const std::string& path) : handle_(value_or_throw(fs::openNativeFileForRead(path))) {}
  OpenFile(const OpenFile&) = delete;
  ~OpenFile() { std::ignore = fs::closeFile(handle_); }

  FileVersion version() const { return version_of(handle_); }

  std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(value_or_throw(fs::readNativeFileSlice(handle_, {bytes.data(), bytes.size()}, offset)));
    return bytes;
  }

 private:
  fs::file_t handle_;
};

std::string read_if_unchanged(const std::string& path, FileVersion version, std::uint64_t offset, std::size_t size) {
  try {
    const OpenFile file(path);
    std::string bytes = file.read(offset, size);
    return file.version() == version ? bytes : std::string();  // asked afterwards, to catch a write during the read
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

FileVersion FileVersion::of(const std::string& path) { return version_of(path); }

PeCode::PeCode(const PeImage& image, const std::string& path, FileVersion version)
    : blocks_(block_size, [path, version](std::uint64_t offset, std::size_t size) {
        return read_if_unchanged(path, version, offset, size);
      }) {
  for (const PeImage::Section& section : image.sections()) {
    if (!section.is_code) continue;
    const auto file_offset = static_cast<std::uint64_t>(section.bytes.data() - image.file_bytes().data());
    sections_.push_back({{section.start, section.end()}, file_offset});
  }
}

std::optional<std::string> PeCode::at(std::uint64_t address, std::size_t size) {
  const Section* section = section_at(address);
  if (!section) return std::string();
  return read(*section, address, std::min<std::uint64_t>(size, section->range.end - address));
}

std::optional<std::string> PeCode::before(std::uint64_t address, std::size_t size) {
  const Section* section = section_at(address - 1);
  if (!section) return std::string();
  size = std::min<std::uint64_t>(size, address - section->range.start);
  return read(*section, address - size, size);
}

const PeCode::Section* PeCode::section_at(std::uint64_t address) const {
  const auto found =
      std::ranges::find_if(sections_, [&](const Section& section) { return section.range.contains(address); });
  return found == sections_.end() ? nullptr : &*found;
}

std::optional<std::string> PeCode::read(const Section& section, std::uint64_t address, std::size_t size) {
  std::string bytes = blocks_.read(section.file_offset + (address - section.range.start), size);
  return bytes.size() == size ? std::optional(std::move(bytes)) : std::nullopt;
}

ReturnEvidence PeCode::judge_return_address(std::uint64_t address) {
  const std::optional<std::string> code = before(address, longest_call);
  if (!code) return ReturnEvidence::IsCode;
  return ends_with_call(*code) ? ReturnEvidence::FollowsCall : ReturnEvidence::None;
}

std::optional<std::uint64_t> PeCode::call_target_before(std::uint64_t address) {
  return direct_call_target(before(address, longest_call).value_or(""), address);
}

}  // namespace prof
