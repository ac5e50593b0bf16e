#include "core/store/chunk.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstddef>

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/store/limits.h"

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

constexpr std::size_t framing_size = sync_marker.size() + sizeof(ChunkHeader);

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
  // The default level takes three times as long, on the target's cores, to save a few percent.
  if (compress2(zlib_buffer(stored), &size, zlib_bytes(payload), payload_size, Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc();
  stored.resize(size);
  return stored;
}

std::optional<ChunkHeader> header_at(std::string_view bytes) {
  if (!bytes.starts_with(sync_marker) || bytes.size() < framing_size) return std::nullopt;
  const auto header = ByteReader(bytes.substr(sync_marker.size())).fixed<ChunkHeader>();
  return header.header_crc == crc_of(header) ? std::optional(header) : std::nullopt;
}

}  // namespace

std::optional<std::string> Chunk::payload() const {
  constexpr std::uint64_t best_deflate_ratio = 1032;
  if (payload_size > stored.size() * best_deflate_ratio) return std::nullopt;
  std::string bytes(payload_size, '\0');
  uLongf size = payload_size;
  const int result = uncompress(zlib_buffer(bytes), &size, zlib_bytes(stored), static_cast<uLong>(stored.size()));
  if (result != Z_OK || size != payload_size) return std::nullopt;
  return bytes;
}

std::string encode_chunk(ChunkType type, std::uint32_t sequence, std::string_view payload) {
  if (compressBound(static_cast<uLong>(std::min<std::size_t>(payload.size(), max_chunk_size))) > max_chunk_size) {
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

ChunkList find_chunks(std::string_view bytes) {
  ChunkList list;
  std::uint64_t unpacked_size = 0;
  // Damage makes a few bytes be summed twice. Only headers that were made to overlap could make all be summed often.
  std::uint64_t bytes_left_to_sum = 4 * std::uint64_t{bytes.size()};
  while (!bytes.empty()) {
    const std::optional<ChunkHeader> header = header_at(bytes);
    if (header && std::max(header->stored_size, header->payload_size) > max_chunk_size)
      throw OverLimit(fmt::format("it has a chunk of over {} MiB", max_chunk_size >> 20));
    if (header && header->stored_size <= std::min<std::uint64_t>(bytes.size() - framing_size, bytes_left_to_sum)) {
      const std::string_view stored = bytes.substr(framing_size, header->stored_size);
      bytes_left_to_sum -= stored.size();
      if (header->stored_crc == crc_of(stored)) {
        unpacked_size += header->payload_size;
        if (unpacked_size > max_unpacked_size)
          throw OverLimit(fmt::format("it unpacks to over {} GiB", max_unpacked_size >> 30));
        list.chunks.push_back({header->type, header->sequence, header->payload_size, stored});
        bytes.remove_prefix(framing_size + stored.size());
        continue;
      }
    }
    const std::size_t skipped = std::min(bytes.find(sync_marker, 1), bytes.size());
    list.skipped_bytes += skipped;
    bytes.remove_prefix(skipped);
  }
  return list;
}

}  // namespace prof::store
