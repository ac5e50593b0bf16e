#include "platform/windows/sampling/image_files.h"

#include <fmt/core.h>
#include <psapi.h>

#include <array>
#include <cstring>
#include <random>

namespace prof::platform {
namespace {

constexpr std::size_t header_size = 1024;
constexpr std::uint64_t largest_copy = 256 << 20;

// The part of a PE file's headers that the loader leaves as it is, and that differs between builds.
std::string signature_of(std::string headers) {
  IMAGE_DOS_HEADER dos{};
  IMAGE_NT_HEADERS64 pe{};
  headers.resize(header_size);
  std::memcpy(&dos, headers.data(), sizeof dos);
  if (static_cast<std::uint32_t>(dos.e_lfanew) > header_size - sizeof pe) return {};
  std::memcpy(&pe, headers.data() + dos.e_lfanew, sizeof pe);
  const IMAGE_OPTIONAL_HEADER64& more = pe.OptionalHeader;
  return fmt::format("{} {} {} {} {}", pe.FileHeader.TimeDateStamp, more.SizeOfImage, more.CheckSum, more.SizeOfCode,
                     more.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION].Size);
}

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
  std::string headers(header_size, '\0');
  DWORD size = 0;
  if (!opened.file || !GetFileInformationByHandle(opened.file.get(), &info) ||
      !ReadFile(opened.file.get(), headers.data(), header_size, &size, nullptr))
    return {};
  opened.written = ticks_of(info.ftLastWriteTime);
  opened.size = std::uint64_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow;
  opened.signature = signature_of(std::move(headers));
  return opened;
}

class ImageFile final : public ModuleSource {
 public:
  ImageFile(std::string path, std::string location, std::uint64_t written)
      : path_(std::move(path)), location_(std::move(location)), written_(written) {}

  const std::string& path() const override { return path_; }

  const std::string& readable_path() override {
    if (std::exchange(is_settled_, true) || location_.empty()) return location_;
    const OpenedFile original = open_image(location_);
    if (original.written != written_) {
      location_.clear();
    } else if (!is_system_path(path_) && original.size <= largest_copy) {
      copy(original);
    }
    return location_;
  }

 private:
  // Windows deletes the copy when prof ends, however it ends.
  void copy(const OpenedFile& original) {
    std::array<wchar_t, MAX_PATH + 1> folder{};
    GetTempPathW(folder.size(), folder.data());
    const std::string path =
        fmt::format("{}prof-{}-{:08x}.tmp", narrow(folder.data()), GetCurrentProcessId(), std::random_device()());
    copy_ = Handle(CreateFileW(widen(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                               CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    SetFilePointer(original.file.get(), 0, nullptr, FILE_BEGIN);
    if (!copy_ || !write_all(copy_.get(), read_all(original.file.get()))) return;
    const FILETIME written{static_cast<DWORD>(written_), static_cast<DWORD>(written_ >> 32)};
    SetFileTime(copy_.get(), nullptr, nullptr, &written);
    location_ = path;
  }

  std::string path_;
  std::string location_;
  std::uint64_t written_;
  Handle copy_;
  bool is_settled_ = false;
};

// A DLL that is loaded cannot be overwritten, but it can be renamed to make way for a new build.
std::string current_path(const RemoteProcess& process, const LoadedImage& image) {
  std::wstring device_path(32768, L'\0');
  device_path.resize(GetMappedFileNameW(process.handle(), reinterpret_cast<void*>(image.base), device_path.data(),
                                        static_cast<DWORD>(device_path.size())));
  return R"(\\?\GLOBALROOT)" + narrow(device_path);
}

}  // namespace

Mapping ImageFiles::mapping_of(const RemoteProcess& process, const LoadedImage& image) {
  std::string headers(header_size, '\0');
  process.read(image.base, headers.data(), headers.size());
  const std::string signature = signature_of(std::move(headers));
  std::string location = image.path;
  OpenedFile file = open_image(location);
  if (file.signature != signature) file = open_image(location = current_path(process, image));
  if (file.signature != signature) location.clear();

  std::shared_ptr<ModuleSource>& source = sources_[{image.path, signature, file.written}];
  if (!source) source = std::make_shared<ImageFile>(image.path, location, file.written);
  return {image.base, image.base + image.size, 0, source};
}

}  // namespace prof::platform
