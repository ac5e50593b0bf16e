#include "symbolize/unwind/block_cache.h"

#include "symbolize/image/slices.h"

namespace prof {

std::string BlockCache::read(std::uint64_t offset, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::uint64_t block_start = offset - offset % block_size_;
    const auto [block, is_new] = blocks_.try_emplace(block_start);
    if (is_new) block->second = read_block_(block_start, block_size_);
    const std::string_view part = from(block->second, offset - block_start).substr(0, size - bytes.size());
    if (part.empty()) break;
    bytes += part;
    offset += part.size();
  }
  return bytes;
}

}  // namespace prof
