#include "platform/windows/processes/image_signature.h"

#include <windows.h>

#include <fmt/core.h>

#include <cstdint>
#include <cstring>

namespace prof::platform {

std::string image_signature(const ImageHeaders& headers) {
  IMAGE_DOS_HEADER dos{};
  IMAGE_NT_HEADERS64 pe{};
  std::memcpy(&dos, headers.data(), sizeof dos);
  if (dos.e_magic != IMAGE_DOS_SIGNATURE) return {};
  if (static_cast<std::uint32_t>(dos.e_lfanew) > headers.size() - sizeof pe) return {};
  std::memcpy(&pe, headers.data() + dos.e_lfanew, sizeof pe);
  const IMAGE_OPTIONAL_HEADER64& more = pe.OptionalHeader;
  return fmt::format("{} {} {} {} {}", pe.FileHeader.TimeDateStamp, more.SizeOfImage, more.CheckSum, more.SizeOfCode,
                     more.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION].Size);
}

}  // namespace prof::platform
