#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

namespace prof {

// The parts of a file that have been asked for, read a block at a time and kept. Unwinding looks at a few bytes around
// each sampled address, and those cluster in a small part of a module.
class BlockCache {
 public:
  // Gives fewer bytes, or none, at the end of the file or on failure. It is called once for each block.
  using ReadBlock = std::function<std::string(std::uint64_t offset, std::size_t size)>;

  BlockCache(std::size_t block_size, ReadBlock read_block)
      : block_size_(block_size), read_block_(std::move(read_block)) {}

  // Stops short where a block does.
  std::string read(std::uint64_t offset, std::size_t size);

 private:
  std::size_t block_size_;
  ReadBlock read_block_;
  std::unordered_map<std::uint64_t, std::string> blocks_;  // by file offset
};

}  // namespace prof
