#include <lzma.h>

#include "core/base/error.h"
#include "symbolize/image/xz.h"

namespace prof {

std::string decompress_xz(std::string_view compressed) {
  constexpr std::size_t largest = 256 << 20;
  for (std::size_t size = 1 << 20; size <= largest; size *= 4) {
    std::string bytes(size, '\0');
    std::uint64_t memory_limit = largest;
    std::size_t read = 0;
    std::size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(
        &memory_limit, 0, nullptr, reinterpret_cast<const std::uint8_t*>(compressed.data()), &read, compressed.size(),
        reinterpret_cast<std::uint8_t*>(bytes.data()), &written, size);
    if (result == LZMA_OK) return bytes.substr(0, written);
    if (result != LZMA_BUF_ERROR) break;
  }
  throw Error("its compressed data is damaged or too large");
}

}  // namespace prof
