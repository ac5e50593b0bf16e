#include "symbolize/runtime/dotnet/portable_pdb.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

#include "symbolize/image/slices.h"

namespace prof {
namespace {

constexpr int document_table = 0x30;
constexpr int method_table = 0x31;
constexpr std::uint32_t method_token_kind = 0x06;
constexpr std::size_t id_size = 20;
constexpr std::size_t longest_path = 32 << 10;

// ECMA-335's compressed integer is big-endian. Its first bits say whether it has 7, 14 or 29 more.
struct Compressed {
  std::uint32_t value = 0;
  int bits = 0;

  // The sign is rotated into the lowest bit.
  std::int64_t as_signed() const {
    return std::int64_t{value / 2} - (value % 2 == 0 ? 0 : std::int64_t{1} << (bits - 1));
  }
};

Compressed read_compressed(ByteReader& in) {
  const std::uint32_t first = in.fixed<std::uint8_t>();
  if (first < 0x80) return {first, 7};
  if (first >= 0xe0) throw Error("a number in it is damaged");
  const bool is_long = first >= 0xc0;
  Compressed number{first & (is_long ? 0x1fU : 0x3fU), is_long ? 29 : 14};
  for (int more = is_long ? 3 : 1; more > 0; --more) number.value = number.value << 8 | in.fixed<std::uint8_t>();
  return number;
}

std::uint32_t read_index(ByteReader& in, bool is_wide) {
  return is_wide ? in.fixed<std::uint32_t>() : in.fixed<std::uint16_t>();
}

std::uint64_t index_size(bool is_wide) { return is_wide ? 4 : 2; }
bool needs_wide_index(std::uint32_t rows) { return rows > 0xffff; }

}  // namespace

PortablePdb::PortablePdb(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.starts_with("Microsoft C/C++"))
    throw Error("it is a Windows PDB, and .NET's lines are read only from portable ones");
  if (!bytes_.starts_with("BSJB")) throw Error("it is not a portable PDB");
  ByteReader in(bytes_);
  in.bytes(12);                         // the signature, a version and a reserved word
  in.bytes(in.fixed<std::uint32_t>());  // the version, as text
  in.bytes(2);                          // flags
  for (auto streams = in.fixed<std::uint16_t>(); streams > 0; --streams) {
    const auto offset = in.fixed<std::uint32_t>();
    const std::string_view stream = ByteReader(from(bytes_, offset)).bytes(in.fixed<std::uint32_t>());
    const std::string_view name = in.c_string();
    in.bytes(3 - name.size() % 4);
    if (name == "#Pdb") id_ = ByteReader(stream).bytes(id_size);
    if (name == "#Blob") blobs_ = stream;
    if (name == "#~") read_tables(stream);
  }
  if (id_.empty()) throw Error("it is not a portable PDB");
}

void PortablePdb::read_tables(std::string_view stream) {
  ByteReader in(stream);
  in.bytes(6);  // a reserved word and a version
  const unsigned heap_sizes = in.fixed<std::uint16_t>();
  has_wide_guids_ = (heap_sizes & 2) != 0;
  has_wide_blobs_ = (heap_sizes & 4) != 0;
  const auto present = in.fixed<std::uint64_t>();
  in.bytes(8);  // which of them are sorted
  if (present % (std::uint64_t{1} << document_table) != 0) throw Error("it has an assembly's tables, as no PDB does");
  std::array<std::uint32_t, 64> rows{};
  for (std::size_t table = 0; table < rows.size(); ++table) {
    if ((present >> table & 1) != 0) rows[table] = in.fixed<std::uint32_t>();
  }
  const auto take = [&](int table, std::uint64_t row_size) {
    return MetadataTable{in.bytes(rows[table] * row_size), rows[table]};
  };
  documents_ = take(document_table, 2 * index_size(has_wide_blobs_) + 2 * index_size(has_wide_guids_));
  methods_ = take(method_table, index_size(needs_wide_index(documents_.rows)) + index_size(has_wide_blobs_));
}

std::string_view PortablePdb::blob(std::uint32_t index) const {
  if (index == 0) return {};
  ByteReader in(from(blobs_, index));
  return in.bytes(read_compressed(in).value);
}

std::vector<PortablePdb::SequencePoint> PortablePdb::sequence_points(std::uint32_t token) const {
  const std::uint32_t row = token & 0xff'ffff;
  if (token >> 24 != method_token_kind || row == 0 || row > methods_.rows) return {};
  ByteReader columns(methods_.bytes.substr((row - 1) * (methods_.bytes.size() / methods_.rows)));
  std::uint32_t document = read_index(columns, needs_wide_index(documents_.rows));
  ByteReader in(blob(read_index(columns, has_wide_blobs_)));
  if (in.at_end()) return {};
  read_compressed(in);  // the signature of its locals
  if (document == 0) document = read_compressed(in).value;

  std::vector<SequencePoint> points;
  std::uint32_t il_offset = 0;
  for (bool is_first = true; !in.at_end(); is_first = false) {
    const std::uint32_t il_step = read_compressed(in).value;
    if (il_step == 0 && !is_first) {
      document = read_compressed(in).value;
      continue;
    }
    il_offset += il_step;
    const std::uint32_t lines_spanned = read_compressed(in).value;
    const std::uint32_t columns_spanned = read_compressed(in).value;
    if (lines_spanned == 0 && columns_spanned == 0) continue;  // it is hidden
    const Compressed start = read_compressed(in);
    read_compressed(in);  // its column
    const std::int64_t line = points.empty() ? start.value : points.back().line + start.as_signed();
    if (line <= 0 || line >= std::int64_t{1} << 29) throw Error("a line in it is damaged");
    points.push_back({il_offset, document, static_cast<std::uint32_t>(line)});
  }
  return points;
}

void PortablePdb::check() const {
  for (std::uint32_t row = 1; row <= documents_.rows; ++row) document(row);
  for (std::uint32_t row = 1; row <= methods_.rows; ++row) {
    for (const SequencePoint& point : sequence_points(method_token_kind << 24 | row)) {
      if (point.document == 0 || point.document > documents_.rows)
        throw Error("it refers to a source file that it lacks");
    }
  }
}

SourceFile PortablePdb::document(std::uint32_t row) const {
  if (row == 0 || row > documents_.rows) throw Error("it refers to a source file that it lacks");
  ByteReader columns(documents_.bytes.substr((row - 1) * (documents_.bytes.size() / documents_.rows)));
  ByteReader name(blob(read_index(columns, has_wide_blobs_)));
  read_index(columns, has_wide_guids_);  // the kind of checksum, which its size tells too
  const std::string_view checksum = blob(read_index(columns, has_wide_blobs_));

  SourceFile file;
  const char separator = name.fixed<char>();
  for (bool is_first = true; !name.at_end(); is_first = false) {
    if (!is_first && separator != '\0') file.path += separator;
    file.path += blob(read_compressed(name).value);
    if (file.path.size() > longest_path) throw Error("a path in it is damaged");
  }
  if (checksum.size() == 20) file.checksum_kind = ChecksumKind::Sha1;
  if (checksum.size() == 32) file.checksum_kind = ChecksumKind::Sha256;
  if (file.checksum_kind != ChecksumKind::None) file.checksum = llvm::toHex(checksum, true);
  return file;
}

}  // namespace prof
