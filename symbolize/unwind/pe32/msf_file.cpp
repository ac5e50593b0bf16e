#include "symbolize/unwind/pe32/msf_file.h"

#include <algorithm>
#include <array>

#include "core/base/byte_reader.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

struct SuperBlock {
  std::array<char, 32> magic;
  std::uint32_t block_size;
  std::uint32_t free_block_map;
  std::uint32_t block_count;
  std::uint32_t directory_size;
  std::uint32_t unused;
  std::uint32_t directory_map;  // the block that lists the directory's
};

constexpr std::uint32_t size_of_absent_stream = 0xffff'ffff;

}  // namespace

// The directory has the number of streams, the size of each, and then the blocks of each.
MsfFile::MsfFile(std::string_view bytes) : bytes_(bytes) {
  if (!bytes.starts_with("Microsoft C/C++ MSF 7.00")) throw Error("it is not a PDB");
  const auto header = ByteReader(bytes).fixed<SuperBlock>();
  block_size_ = header.block_size;
  const auto list_blocks = [&](Stream& stream, ByteReader& in) {
    if (block_size_ == 0 || stream.size > bytes.size()) throw Error("it is damaged");
    while (stream.blocks.size() * block_size_ < stream.size) stream.blocks.push_back(in.fixed<std::uint32_t>());
  };

  Stream directory{header.directory_size};
  ByteReader map(from(bytes, header.directory_map * block_size_));
  list_blocks(directory, map);
  const std::string listing = read(directory, 0, directory.size);
  ByteReader in(listing);
  for (auto left = in.fixed<std::uint32_t>(); left > 0; --left) {
    const auto size = in.fixed<std::uint32_t>();
    streams_.push_back({size == size_of_absent_stream ? 0 : size});
  }
  for (Stream& stream : streams_) list_blocks(stream, in);
}

std::string MsfFile::read(std::size_t stream, std::uint64_t offset, std::uint64_t size) const {
  return stream < streams_.size() ? read(streams_[stream], offset, size) : std::string();
}

std::string MsfFile::read(const Stream& stream, std::uint64_t offset, std::uint64_t size) const {
  std::string contents;
  for (std::uint64_t at = offset; at < stream.size && contents.size() < size; at = offset + contents.size()) {
    ByteReader block(from(bytes_, stream.blocks[at / block_size_] * block_size_ + at % block_size_));
    contents += block.bytes(std::min({block_size_ - at % block_size_, stream.size - at, size - contents.size()}));
  }
  return contents;
}

}  // namespace prof
