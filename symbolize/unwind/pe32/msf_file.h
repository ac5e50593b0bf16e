#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The streams of a PDB, whose container is called MSF. The recorder reads frame data itself, so this does not use
// LLVM's reader, which a damaged file can crash. The bytes must outlive it. Any call throws Error if it meets damage.
class MsfFile {
 public:
  explicit MsfFile(std::string_view bytes);

  // Fewer bytes where the stream ends, and none of a stream that does not exist.
  std::string read(std::size_t stream, std::uint64_t offset = 0, std::uint64_t size = ~std::uint64_t{0}) const;

 private:
  struct Stream {
    std::uint64_t size = 0;
    std::vector<std::uint32_t> blocks;
  };

  std::string read(const Stream& stream, std::uint64_t offset, std::uint64_t size) const;

  std::string_view bytes_;
  std::uint64_t block_size_ = 0;
  std::vector<Stream> streams_;
};

}  // namespace prof
