#include "symbolize/runtime/jit/jitdump.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/byte_reader.h"
#include "core/base/text/printable.h"

namespace prof {
namespace {

// The layout is that of tools/perf/Documentation/jitdump-specification.txt in Linux's source.
struct FileHeader {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint32_t size;
  std::uint32_t machine;
  std::uint32_t padding;
  std::uint32_t pid;
  std::uint64_t timestamp;
  std::uint64_t flags;
};
constexpr std::uint32_t jitdump_magic = 0x4a695444;
constexpr std::uint32_t newest_version = 2;
constexpr std::uint32_t padding_of_v8 = 0xdeadbeef;
constexpr std::uint64_t flag_cycle_timestamps = 1;

enum class RecordKind : std::uint32_t { Load, Move, Lines, Close, Unwinding };
struct RecordHeader {
  RecordKind kind;
  std::uint32_t size;  // with this header
  std::uint64_t timestamp;
};

// The name follows, and then the code.
struct Load {
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t mapped_address;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t id;
};
struct Move {
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t mapped_address;
  std::uint64_t old_address;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t id;
};
// Its file's name follows.
struct LineEntry {
  std::uint64_t address;
  std::uint32_t line;
  std::uint32_t column;
};
constexpr std::string_view same_file_as_before = "\xff";
// The data follows: .eh_frame, and then .eh_frame_hdr.
struct Unwinding {
  std::uint64_t size;
  std::uint64_t search_table_size;
  std::uint64_t mapped_size;
};

constexpr std::size_t record_start_size = sizeof(RecordHeader) + sizeof(Load) + longest_jit_name;
constexpr std::size_t largest_read_record = 16 << 20;
// perf once put each function in a file after an ELF header, and V8 and LLVM add that to the addresses of lines.
constexpr std::uint64_t elf_header_size = 0x40;

// Node 20 often writes freed memory in place of a file's name. That has the right length, but can have NULs in it. So
// a name ends at the NUL that the next entry follows, which starts with an address in the code.
std::string_view take_file_of_v8(ByteReader& in, AddressRange code, bool is_last) {
  constexpr std::size_t most_padding = 7;
  const auto is_at_end = [&](ByteReader next) {
    return is_last ? next.remaining() <= most_padding : code.contains(next.fixed<std::uint64_t>());
  };
  const std::string_view first = in.c_string();
  std::size_t size = first.size();
  while (!is_at_end(in)) size += in.c_string().size() + 1;
  return {first.data(), size};
}

// V8's name for a function ends in " FILE:LINE:COLUMN". Empty unless that file's name is of this length.
std::string_view file_in_name(std::string_view name, std::size_t length) {
  for (int field = 0; field < 2; ++field) name = name.substr(0, name.rfind(':'));
  const bool fits = name.size() > length && name[name.size() - length - 1] == ' ';
  return fits ? name.substr(name.size() - length) : "";
}

}  // namespace

void Jitdump::read(JitFunctions& functions) {
  if (!fatal_problem_.empty()) return;
  const std::uint64_t size = file_->size();
  size_read_ = time_.now();
  if (offset_ == 0) read_header(size);
  while (offset_ != 0 && read_record(size, functions)) {
  }
}

void Jitdump::read_header(std::uint64_t size) {
  const std::string bytes = size < sizeof(FileHeader) ? "" : file_->read(0, sizeof(FileHeader));
  if (bytes.size() < sizeof(FileHeader)) return;
  const auto header = ByteReader(bytes).fixed<FileHeader>();
  if (header.magic != jitdump_magic || header.size < sizeof header) {
    fatal_problem_ = "it does not start as a jitdump does, so it gives no names";
  } else if (header.version > newest_version) {
    fatal_problem_ = fmt::format("it is of version {}, which prof cannot read, so it gives no names", header.version);
  } else {
    offset_ = header.size;
    has_own_clock_ = (header.flags & flag_cycle_timestamps) != 0;
    is_from_v8_ = header.padding == padding_of_v8;
  }
}

// Returns whether there may be another.
bool Jitdump::read_record(std::uint64_t size, JitFunctions& functions) {
  const std::string bytes = offset_ < size ? file_->read(offset_, record_start_size) : "";
  if (bytes.size() < sizeof(RecordHeader)) return false;
  const auto header = ByteReader(bytes).fixed<RecordHeader>();
  if (header.size < sizeof header) {
    fatal_problem_ = fmt::format(
        "it is damaged at byte {}, so code that was made after that has no name, or that of the code before it",
        offset_);
    return false;
  }
  if (header.size > size - offset_) return false;

  const std::uint64_t record = std::exchange(offset_, offset_ + header.size);
  ByteReader in(std::string_view(bytes).substr(0, header.size).substr(sizeof header));
  try {
    if (header.kind == RecordKind::Lines) lines_records_[in.fixed<std::uint64_t>()] = record;
    if (header.kind == RecordKind::Unwinding) unwind_record_ = record;
    JitFunction function;
    if (header.kind == RecordKind::Load) {
      function.unwind_record = std::exchange(unwind_record_, 0);
      const auto load = in.fixed<Load>();
      if (const auto lines = lines_records_.extract(load.address)) function.lines_record = lines.mapped();
      const std::string_view rest = in.bytes(in.remaining());
      function.name = rest.substr(0, rest.find('\0'));
      function.range = AddressRange::sized(load.address, load.size);
      if (function.range.end > function.range.start) functions_by_id_[load.id] = functions.size();
    } else if (header.kind == RecordKind::Move) {
      const auto move = in.fixed<Move>();
      const auto moved = functions_by_id_.find(move.id);
      if (moved == functions_by_id_.end()) throw Error("it moves an unknown function");
      function = functions.at(moved->second);
      function.range = AddressRange::sized(move.address, move.size);
    }
    date(function, header.timestamp);
    if (function.range.end > function.range.start) functions.push_back(std::move(function));
  } catch (const Error&) {
    has_skipped_records_ = true;
  }
  return true;
}

// Timestamps should be of the clock that samples have. One from the future is of another, and tells nothing.
void Jitdump::date(JitFunction& function, std::uint64_t timestamp) const {
  const auto latest = static_cast<std::uint64_t>(Nanoseconds(size_read_.time_since_epoch()).count());
  const bool is_known = !has_own_clock_ && timestamp != 0 && timestamp <= latest;
  function.earliest = is_known ? TimePoint(Nanoseconds(timestamp)) : TimePoint();
  function.latest = is_known ? function.earliest : size_read_;
}

std::string Jitdump::body_of(std::uint64_t record) {
  const std::uint32_t size = ByteReader(file_->read(record, sizeof(RecordHeader))).fixed<RecordHeader>().size;
  if (size < sizeof(RecordHeader) || size > largest_read_record) throw Error("a record is of an unlikely size");
  return file_->read(record + sizeof(RecordHeader), size - sizeof(RecordHeader));
}

JitLines Jitdump::lines_of(const JitFunction& function) {
  if (function.lines_record == 0) return {};
  std::vector<JitLines::Line> lines;
  std::vector<std::string> files{""};
  try {
    const std::string body = body_of(function.lines_record);
    ByteReader in(body);
    const auto start = in.fixed<std::uint64_t>();
    const auto code = AddressRange::sized(start, function.range.size() + elf_header_size + 1);
    for (auto left = in.fixed<std::uint64_t>(); left > 0; --left) {
      const auto entry = in.fixed<LineEntry>();
      const std::string_view name = is_from_v8_ ? take_file_of_v8(in, code, left == 1) : in.c_string();
      if (!code.contains(entry.address) || name.size() > longest_jit_name) throw Error("a line makes no sense");
      const bool is_same_file = name == same_file_as_before || name == files.back();
      if (!is_same_file) files.emplace_back(printable(name) == name ? name : file_in_name(function.name, name.size()));
      lines.push_back({entry.address - start, entry.line, files.size() - 1});
    }
  } catch (const Error&) {
    has_skipped_records_ = true;
    return {};
  }
  std::ranges::stable_sort(lines, {}, &JitLines::Line::offset);
  // LLVM leaves no mark, but its first line is at the function's start.
  const std::uint64_t first = lines.empty() ? 0 : lines.front().offset;
  if (first == elf_header_size || (is_from_v8_ && first > elf_header_size)) {
    for (JitLines::Line& line : lines) line.offset -= elf_header_size;
  }
  return {std::move(lines), std::move(files)};
}

std::string Jitdump::eh_frame_of(const JitFunction& function) {
  if (function.unwind_record == 0) return {};
  try {
    const std::string body = body_of(function.unwind_record);
    ByteReader in(body);
    const auto unwinding = in.fixed<Unwinding>();
    return std::string(in.bytes(unwinding.size - unwinding.search_table_size));
  } catch (const Error&) {
    has_skipped_records_ = true;
    return {};
  }
}

std::string Jitdump::problem() {
  if (!fatal_problem_.empty()) return fatal_problem_;
  if (offset_ == 0 || offset_ != file_->size()) {
    return "it is cut short, as its runtime has not yet written the rest or has failed to, so the newest code has no "
           "name, or that of the code before it";
  }
  return has_skipped_records_ ? "some of its records are damaged, so those functions lack names, lines or callers" : "";
}

}  // namespace prof
