#include "platform/windows/sampling/image_files.h"

#include <fmt/core.h>
#include <psapi.h>

#include <array>
#include <random>

#include "platform/windows/files/polite_read.h"
#include "platform/windows/processes/image_signature.h"

namespace prof::platform {
namespace {

// Copies are temporary files.
constexpr CopyBudget copy_budget{.each = 512 << 20, .left = std::uint64_t{2} << 30};

struct OpenedFile {
  Handle file;
  std::uint64_t written = 0;
  std::uint64_t size = 0;
  std::string signature;
};

OpenedFile open_image(const std::string& path) {
  OpenedFile opened{
      Handle(CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                         nullptr, OPEN_EXISTING, 0, nullptr))};
  BY_HANDLE_FILE_INFORMATION info{};
  ImageHeaders headers{};
  DWORD size = 0;
  if (!opened.file || !GetFileInformationByHandle(opened.file.get(), &info) ||
      !ReadFile(opened.file.get(), headers.data(), sizeof headers, &size, nullptr))
    return {};
  opened.written = ticks_of(info.ftLastWriteTime);
  opened.size = std::uint64_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow;
  opened.signature = image_signature(headers);
  return opened;
}

bool copy_contents(const Handle& from, const Handle& to) {
  std::string block(1 << 20, '\0');
  for (DWORD size = 0; ReadFile(from.get(), block.data(), static_cast<DWORD>(block.size()), &size, nullptr);) {
    if (size == 0) return true;
    if (!write_all(to.get(), {block.data(), size})) break;
  }
  return false;
}

// It is known by its path and the time of its last write, because a file that is kept open could not be replaced.
class ImageFile final : public MappedFile {
 public:
  ImageFile(std::string location, const OpenedFile& file)
      : location_(std::move(location)), written_(file.written), size_(file.size) {}

  std::string location() const override { return location_; }
  std::uint64_t size() const override { return size_; }
  bool is_unchanged() const override { return open_image(location_).written == written_; }

  std::unique_ptr<MappedFile> open_other(const std::string& path) const override {
    const OpenedFile file = open_image(path);
    return file.file ? std::make_unique<ImageFile>(path, file) : nullptr;
  }

  // Windows deletes the copy when prof ends, however it ends.
  std::optional<std::string> copy() override {
    const PoliteRead lock(location_);
    const OpenedFile original = open_image(location_);
    if (!original.file) return std::nullopt;
    std::array<wchar_t, MAX_PATH + 1> folder{};
    GetTempPathW(folder.size(), folder.data());
    std::string path =
        fmt::format("{}prof-{}-{:08x}.tmp", narrow(folder.data()), GetCurrentProcessId(), std::random_device()());
    copy_ = Handle(CreateFileW(widen(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                               CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    SetFilePointer(original.file.get(), 0, nullptr, FILE_BEGIN);
    if (!copy_ || !copy_contents(original.file, copy_)) {
      copy_ = {};
      return std::nullopt;
    }
    const FILETIME written{static_cast<DWORD>(written_), static_cast<DWORD>(written_ >> 32)};
    SetFileTime(copy_.get(), nullptr, nullptr, &written);
    return path;
  }

 private:
  std::string location_;
  std::uint64_t written_;
  std::uint64_t size_;
  Handle copy_;
};

// A DLL that is loaded cannot be overwritten, but it can be renamed to make way for a new build.
std::string current_path(const RemoteProcess& process, const LoadedImage& image) {
  std::wstring device_path(longest_path, L'\0');
  device_path.resize(GetMappedFileNameW(process.handle(), reinterpret_cast<void*>(image.base), device_path.data(),
                                        static_cast<DWORD>(device_path.size())));
  return R"(\\?\GLOBALROOT)" + narrow(device_path);
}

}  // namespace

ImageFiles::ImageFiles() : copy_budget_(std::make_shared<CopyBudget>(copy_budget)) {}

Mapping ImageFiles::mapping_of(const RemoteProcess& process, const LoadedImage& image) {
  std::string location = image.path;
  OpenedFile file = open_image(location);
  if (file.signature != image.signature) {
    location = current_path(process, image);
    file = open_image(location);
  }
  if (file.signature != image.signature) location.clear();

  const Key key{image.path, image.signature, file.written};
  std::shared_ptr<ModuleSource> source = sources_.find(key);
  if (!source) {
    source = sources_.add(
        key, std::make_shared<HeldModule>(image.path, std::make_unique<ImageFile>(location, file), copy_budget_));
  }
  return {image.base, image.base + image.size, 0, source};
}

}  // namespace prof::platform
