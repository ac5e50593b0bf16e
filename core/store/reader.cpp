#include "core/store/reader.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "core/store/byte_reader.h"
#include "core/store/profile_assembler.h"
#include "core/text/path.h"

namespace prof::store {
namespace {

constexpr const char* record_hint = "make one with `prof record -- COMMAND` or `prof record -p PID`";

void check_header(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("PERFILE2")) {
    throw Error(fmt::format("'{}' is a recording made by perf, not by prof", name),
                fmt::format("read it with `perf report -i {}`, or {}", name, record_hint));
  }
  if (bytes.empty()) throw Error(fmt::format("'{}' is empty, not a prof recording", name), record_hint);
  if (bytes.size() < file_header_size || !bytes.starts_with(magic)) {
    throw Error(fmt::format("'{}' is not a prof recording", name), record_hint);
  }
  ByteReader in(bytes.substr(magic.size()));
  const auto major = in.fixed<std::uint16_t>();
  const auto minor = in.fixed<std::uint16_t>();
  if (major > major_version) {
    throw Error(fmt::format("'{}' has format version {}.{}, and this prof reads up to version {}", name, major, minor,
                            major_version),
                "open it with a newer prof");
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
    throw Error(fmt::format("cannot open '{}': {}", path, std::strerror(reason)),
                reason == EACCES ? "a recording is private to the user who made it: run as that user, or chown the file"
                                 : fmt::format("name a recording, or {}", record_hint));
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
  while (file) read_more(std::size_t{1} << 20);
  if (file.bad()) throw Error(fmt::format("cannot read '{}': {}", path, std::strerror(errno)), "check the disk");
  return bytes;
}

Recording read(const std::string& path) { return parse(read_bytes(path), path); }

Recording parse(std::string_view bytes, const std::string& name) {
  check_header(bytes, name);
  ChunkScanner scanner(bytes.substr(file_header_size));
  ProfileAssembler assembler(bytes.size());
  std::uint64_t next_sequence = 0;
  std::uint64_t lost_chunks = 0;
  bool finished = false;
  while (const std::optional<Chunk> chunk = scanner.next()) {
    if (chunk->sequence < next_sequence) {  // a copy, or part of another recording
      ++lost_chunks;
      continue;
    }
    lost_chunks += chunk->sequence - next_sequence;
    next_sequence = std::uint64_t{chunk->sequence} + 1;
    finished = finished || chunk->type == ChunkType::End;
    try {
      assembler.add(*chunk);
    } catch (const Error&) {
      ++lost_chunks;
    }
  }

  Recording recording{std::move(assembler).finish(), {}, static_cast<std::uint32_t>(next_sequence)};
  if (lost_chunks > 0) {
    recording.warnings.push_back(fmt::format(
        "'{}' is damaged: {} of its chunks could not be used ({} bytes skipped). Their samples are missing, and what "
        "else they held shows as [lost]",
        name, lost_chunks, scanner.skipped_bytes()));
  } else if (finished && scanner.skipped_bytes() > 0) {
    recording.warnings.push_back(
        fmt::format("'{}' has {} stray bytes, which were skipped; nothing is missing", name, scanner.skipped_bytes()));
  }
  if (!finished) {
    const Profile& profile = recording.profile;
    recording.warnings.push_back(fmt::format(
        "'{}' has no end: prof was killed or is still recording, or the file was cut. What came after {:.1f} s is lost",
        name, to_seconds(profile.samples.empty() ? profile.totals.duration : profile.samples.back().time)));
  }
  return recording;
}

}  // namespace prof::store
