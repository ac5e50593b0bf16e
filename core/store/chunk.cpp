#include "core/store/chunk.h"

#include <zlib.h>

#include <algorithm>
#include <cstddef>

#include "core/error.h"
#include "core/store/byte_reader.h"
#include "core/store/byte_writer.h"

namespace prof::store {
namespace {

constexpr std::string_view sync_marker = "\xf0\x9c\xa7\xd1";

// Follows the sync marker. It has a checksum of its own, so that a damaged length is never believed.
struct ChunkHeader {
  ChunkType type{};
  std::uint32_t sequence = 0;
  std::uint32_t stored_size = 0;
  std::uint32_t payload_size = 0;
  std::uint32_t stored_crc = 0;
  std::uint32_t header_crc = 0;
};

const Bytef* zlib_bytes(std::string_view bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }
Bytef* zlib_buffer(std::string& buffer) { return reinterpret_cast<Bytef*>(buffer.data()); }

std::uint32_t crc_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, zlib_bytes(bytes), bytes.size()));
}

std::uint32_t crc_of(const ChunkHeader& header) {
  return crc_of({reinterpret_cast<const char*>(&header), offsetof(ChunkHeader, header_crc)});
}

std::string deflated(std::string_view payload) {
  const auto payload_size = static_cast<uLong>(payload.size());
  uLongf size = compressBound(payload_size);
  std::string stored(size, '\0');
  if (compress(zlib_buffer(stored), &size, zlib_bytes(payload), payload_size) != Z_OK) throw std::bad_alloc();
  stored.resize(size);
  return stored;
}

std::optional<std::string> inflated(std::string_view stored, std::uint32_t payload_size) {
  constexpr std::uint64_t best_deflate_ratio = 1032;
  if (payload_size > max_chunk_size || payload_size > stored.size() * best_deflate_ratio) return std::nullopt;
  std::string payload(payload_size, '\0');
  uLongf size = payload_size;
  const int result = uncompress(zlib_buffer(payload), &size, zlib_bytes(stored), static_cast<uLong>(stored.size()));
  if (result != Z_OK || size != payload_size) return std::nullopt;
  return payload;
}

}  // namespace

std::string encode_chunk(ChunkType type, std::uint32_t sequence, std::string_view payload) {
  if (payload.size() > max_chunk_size) {
    throw Error("a part of the recording is over the format's limit of 256 MiB", "record for a shorter time, with -d");
  }
  const std::string stored = deflated(payload);
  ChunkHeader header{type, sequence, static_cast<std::uint32_t>(stored.size()),
                     static_cast<std::uint32_t>(payload.size()), crc_of(stored)};
  header.header_crc = crc_of(header);

  ByteWriter out;
  out.bytes(sync_marker);
  out.fixed(header);
  out.bytes(stored);
  return out.data();
}

std::optional<Chunk> ChunkScanner::next() {
  while (!rest_.empty()) {
    if (std::optional<Chunk> chunk = take_chunk()) return chunk;
  }
  return std::nullopt;
}

std::optional<Chunk> ChunkScanner::take_chunk() {
  const auto skip_to_marker = [this] {
    const std::size_t size = std::min(rest_.find(sync_marker, 1), rest_.size());
    skipped_bytes_ += size;
    rest_.remove_prefix(size);
    return std::nullopt;
  };
  if (!rest_.starts_with(sync_marker) || rest_.size() < sync_marker.size() + sizeof(ChunkHeader)) {
    return skip_to_marker();
  }
  ByteReader in(rest_.substr(sync_marker.size()));
  const auto header = in.fixed<ChunkHeader>();
  if (header.header_crc != crc_of(header) || header.stored_size > in.remaining()) return skip_to_marker();
  const std::string_view stored = in.bytes(header.stored_size);
  if (header.stored_crc != crc_of(stored)) return skip_to_marker();
  std::optional<std::string> payload = inflated(stored, header.payload_size);
  if (!payload) return skip_to_marker();

  rest_.remove_prefix(rest_.size() - in.remaining());
  return Chunk{header.type, header.sequence, std::move(*payload)};
}

}  // namespace prof::store
