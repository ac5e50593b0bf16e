#include "core/store/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <future>
#include <span>

#include "core/base/byte_reader.h"
#include "core/base/error.h"
#include "core/base/text/path.h"
#include "core/base/text/shell_word.h"
#include "core/store/limits.h"
#include "core/store/profile_assembler.h"

namespace prof::store {
namespace {

constexpr const char* record_hint = "make one with `prof record -- COMMAND` or `prof record -p PID`";

// For a file that does not start as a recording does.
Error what_it_is_instead(std::string_view bytes, const std::string& name) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, const char*> archives[] = {{"\x1f\x8b", "gzip"},
                                                                   {"PK\3\4", "zip"},
                                                                   {"\xfd"
                                                                    "7zXZ",
                                                                    "xz"},
                                                                   {"\x28\xb5\x2f\xfd", "zstd"},
                                                                   {"\x04\x22\x4d\x18", "lz4"},
                                                                   {"BZh", "bzip2"},
                                                                   {"7z\xbc\xaf", "7-Zip"}};
  for (const auto& [start, format] : archives) {
    if (bytes.starts_with(start))
      return Error(fmt::format("'{}' is compressed with {}", name, format),
                   "if it holds a recording, unpack it first; prof cannot read an export back");
  }
  if (bytes.starts_with("\177ELF") || bytes.starts_with("MZ")) {
    return Error(fmt::format("'{}' is a program or library, not a prof recording", name),
                 fmt::format("`prof symbols {}` checks its names; for a recording, {}", shell_word(name), record_hint));
  }
  if (magic.starts_with(bytes.substr(0, magic.size())))
    return Error(fmt::format("'{}' is only the first few bytes of a recording", name), "copy the original again");
  if (const std::size_t place = bytes.substr(0, 1 << 16).find(magic); place != std::string_view::npos) {
    return Error(fmt::format("'{}' has a recording in it, after {} bytes of something else", name, place),
                 fmt::format("if it is an archive, unpack it; otherwise cut those off: `tail -c +{} {} >mended.data`",
                             place + 1, shell_word(name)));
  }
  // The magic has a byte over 127 and both line ends, so that any conversion changes it.
  const std::string_view start = bytes.substr(0, 2 * magic.size());
  const bool has_letters =
      start.substr(1, 6).find("PROF") != std::string_view::npos || start.find("P\0R\0O\0F"sv) != std::string_view::npos;
  const bool is_plain_text = std::ranges::all_of(
      start, [](char byte) { return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r'; });
  if (has_letters && !is_plain_text && bytes.size() >= file_header_size) {
    return Error(
        fmt::format("'{}' was a prof recording, but has been copied as text, which changed its line ends or encoding",
                    name),
        "that cannot be undone: copy the original again in binary mode, or in a zip file");
  }
  return Error(fmt::format("'{}' is not a prof recording", name), record_hint);
}

void check_header(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("PERFILE2")) {
    throw Error(fmt::format("'{}' is a recording made by perf, not by prof", name),
                fmt::format("read it with `perf report -i {}`, or {}", shell_word(name), record_hint));
  }
  if (bytes.empty()) throw Error(fmt::format("'{}' is empty, not a prof recording", name), record_hint);
  if (bytes.size() < file_header_size || !bytes.starts_with(magic)) throw what_it_is_instead(bytes, name);
  ByteReader in(bytes.substr(magic.size()));
  const auto major = in.fixed<std::uint16_t>();
  const auto minor = in.fixed<std::uint16_t>();
  if (major > major_version) {
    throw Error(fmt::format("'{}' has format version {}.{}, and this prof reads up to version {}", name, major, minor,
                            major_version),
                "open it with a newer prof");
  }
}

// Calls visit(chunk, payload) for each, while another thread unpacks the next few.
template <class Visit>
void for_each_payload(std::span<const Chunk> chunks, const Visit& visit) {
  using Batch = std::vector<std::optional<std::string>>;
  const auto unpack_from = [chunks](std::size_t next) {
    constexpr std::size_t batch_bytes = 2 << 20;
    Batch batch;
    for (std::size_t size = 0; next < chunks.size() && size < batch_bytes; size += chunks[next++].payload_size)
      batch.push_back(chunks[next].payload());
    return batch;
  };
  std::size_t done = 0;
  for (Batch batch = unpack_from(0); !batch.empty();) {
    const std::size_t next = done + batch.size();
    auto ahead = std::async(next < chunks.size() ? std::launch::async : std::launch::deferred, unpack_from, next);
    for (const std::optional<std::string>& payload : batch) visit(chunks[done++], payload);
    batch = ahead.get();
  }
}

}  // namespace

std::string read_bytes(const std::string& path) {
  const std::filesystem::path native = to_native_path(path);
  std::error_code ignored;
  if (std::filesystem::is_directory(native, ignored)) {
    throw Error(fmt::format("'{}' is a folder, not a prof recording", path), "name the file that `prof record` wrote");
  }
  std::ifstream file(native, std::ios::binary);
  if (!file) {
    const int reason = errno;
    if (reason == ENOENT && path == "prof.data" && std::filesystem::exists("perf.data", ignored)) {
      throw Error("there is no prof.data here, and prof does not read perf's perf.data",
                  fmt::format("read that with `perf report`, or {}", record_hint));
    }
    throw Error(fmt::format("cannot open '{}': {}", path, std::strerror(reason)),
                reason == EACCES ? "run as its owner, or chown the file: a recording is private to the user who made it"
                                 : fmt::format("check the name, or {}", record_hint));
  }

  std::string bytes;
  const auto read_more = [&](std::size_t size) {
    const std::size_t known = bytes.size();
    bytes.resize(known + size);
    file.read(bytes.data() + known, static_cast<std::streamsize>(size));
    bytes.resize(known + static_cast<std::size_t>(file.gcount()));
  };
  read_more(file_header_size);
  check_header(bytes, path);  // before the rest, which may be endless
  constexpr std::size_t block = 64 << 10;
  if (const std::uintmax_t size = std::filesystem::file_size(native, ignored); !ignored) bytes.reserve(size + block);
  while (file) read_more(block);
  if (file.bad()) throw Error(fmt::format("cannot read '{}': {}", path, std::strerror(errno)), "check the disk");
  return bytes;
}

Recording read(const std::string& path) { return parse(read_bytes(path), path); }

Recording parse(std::string_view bytes, const std::string& name) try {
  check_header(bytes, name);
  const ChunkList list = find_chunks(bytes.substr(file_header_size));
  ProfileAssembler assembler(bytes.size(), list.chunks);
  std::uint64_t next_sequence = 0;
  std::uint64_t lost_chunks = 0;
  bool finished = false;
  for_each_payload(list.chunks, [&](const Chunk& chunk, const std::optional<std::string>& payload) {
    if (chunk.sequence < next_sequence) {  // a copy, or part of another recording
      ++lost_chunks;
      return;
    }
    lost_chunks += chunk.sequence - next_sequence;
    next_sequence = std::uint64_t{chunk.sequence} + 1;
    finished = finished || chunk.type == ChunkType::End;
    if (!payload || !assembler.add(chunk.type, *payload)) ++lost_chunks;
  });

  Recording recording{std::move(assembler).finish(), {}, static_cast<std::uint32_t>(next_sequence)};
  if (lost_chunks > 0) {
    recording.warnings.push_back(fmt::format(
        "'{}' is damaged: {} of its chunks could not be used ({} bytes skipped). Their samples are missing, and what "
        "else they held shows as [lost]",
        name, lost_chunks, list.skipped_bytes));
  } else if (finished && list.skipped_bytes > 0) {
    recording.warnings.push_back(
        fmt::format("'{}' has {} stray bytes, which were skipped; nothing is missing", name, list.skipped_bytes));
  }
  if (!finished) {
    const Profile& profile = recording.profile;
    recording.warnings.push_back(fmt::format(
        "'{}' has no end: prof was killed or is still recording, or the file was cut. What came after {:.1f} s is lost",
        name, to_seconds(profile.samples.empty() ? profile.totals.duration : profile.samples.back().time)));
  }
  return recording;
} catch (const OverLimit& limit) {
  throw Error(fmt::format("'{}' is past the limits of the format: {}", name, limit.what()),
              "if prof made it, record for a shorter time or at a lower rate");
}

}  // namespace prof::store
