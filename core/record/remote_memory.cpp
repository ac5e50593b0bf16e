#include "core/record/remote_memory.h"

#include <algorithm>

namespace prof {

std::string RemoteMemory::bytes(std::uint64_t address, std::uint64_t size) {
  std::string found = bytes_up_to(address, size);
  if (found.size() < size) throw Error("the target's memory cannot be read");
  return found;
}

std::string RemoteMemory::bytes_up_to(std::uint64_t address, std::uint64_t size) {
  // Sizes and pointers come from the target, and nothing that is read this way comes near this.
  constexpr std::size_t most_pages = 4096;
  std::string found;
  while (found.size() < size && pages_.size() < most_pages) {
    const std::uint64_t offset = address % page_size;
    const auto [page, is_new] = pages_.try_emplace(address - offset);
    if (is_new && !read_(page->first, page->second)) {
      pages_.erase(page);
      break;
    }
    const std::uint64_t part = std::min(size - found.size(), page_size - offset);
    found.append(page->second.data() + offset, part);
    address += part;
  }
  return found;
}

int RemoteMemory::compare_string(std::uint64_t address, std::string_view text) {
  const std::string start = bytes_up_to(address, text.size() + 1);
  return std::string_view(start).substr(0, start.find('\0')).compare(text);
}

}  // namespace prof
