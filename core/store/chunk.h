#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The framing of a recording: its header, and the chunks after it. docs/file-format.md is the specification.
namespace prof::store {

inline constexpr std::string_view magic = "\x89PROF\r\n\x1a";
inline constexpr std::uint16_t major_version = 1;
inline constexpr std::uint16_t minor_version = 0;
inline constexpr std::size_t file_header_size = magic.size() + 2 * sizeof(std::uint16_t);

// No chunk is larger than this, before or after decompression.
inline constexpr std::uint32_t max_chunk_size = 256U << 20;

enum class ChunkType : std::uint32_t {
  Info = 1,
  Totals = 2,
  Modules = 3,
  Frames = 4,
  Stacks = 5,
  Processes = 6,
  Threads = 7,
  Samples = 8,
  Symbols = 9,
  End = 10,
  Calls = 11,
};

struct Chunk {
  ChunkType type{};
  std::uint32_t sequence = 0;  // counts the file's chunks from 0, so that a reader knows how many it missed
  std::string payload;
};

std::string encode_chunk(ChunkType type, std::uint32_t sequence, std::string_view payload);

// Finds the whole chunks in the bytes after the file's header, stepping over damage.
class ChunkScanner {
 public:
  explicit ChunkScanner(std::string_view bytes) : rest_(bytes) {}

  std::optional<Chunk> next();
  std::uint64_t skipped_bytes() const { return skipped_bytes_; }

 private:
  std::optional<Chunk> take_chunk();

  std::string_view rest_;
  std::uint64_t skipped_bytes_ = 0;
};

}  // namespace prof::store
