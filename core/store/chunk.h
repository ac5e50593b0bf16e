#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The framing of a recording: its header, and the chunks after it. docs/file-format.md is the specification.
namespace prof::store {

inline constexpr std::string_view magic = "\x89PROF\r\n\x1a";
inline constexpr std::uint16_t major_version = 1;
inline constexpr std::uint16_t minor_version = 8;
inline constexpr std::size_t file_header_size = magic.size() + 2 * sizeof(std::uint16_t);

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
  ReadyTimes = 12,
  Events = 13,
  EventSamples = 14,
};

// A chunk whose checksums hold. It points into the file's bytes.
struct Chunk {
  ChunkType type{};
  std::uint32_t sequence = 0;  // counts the file's chunks from 0, so that a reader knows how many it missed
  std::uint32_t payload_size = 0;
  std::string_view stored;

  // Nothing if it does not unpack to its size.
  std::optional<std::string> payload() const;
};

std::string encode_chunk(ChunkType type, std::uint32_t sequence, std::string_view payload);

struct ChunkList {
  std::vector<Chunk> chunks;
  std::uint64_t skipped_bytes = 0;
};

// Finds the whole chunks in the bytes after the file's header, stepping over damage. Throws OverLimit.
ChunkList find_chunks(std::string_view bytes);

}  // namespace prof::store
