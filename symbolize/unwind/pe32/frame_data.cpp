#include "symbolize/unwind/pe32/frame_data.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/byte_reader.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/image/slices.h"
#include "symbolize/unwind/pe32/frame_program.h"
#include "symbolize/unwind/pe32/msf_file.h"

namespace prof {
namespace {

constexpr std::size_t info_stream = 1;
constexpr std::size_t dbi_stream = 3;
constexpr std::uint16_t no_stream = 0xffff;

struct InfoHeader {
  std::array<std::uint32_t, 3> version_time_and_age;
  std::array<char, 16> guid;
};

struct DbiHeader {
  std::array<std::uint32_t, 2> signature_and_version;
  std::uint32_t age;
  std::array<std::uint16_t, 6> symbol_streams_and_versions;
  std::array<std::uint32_t, 5> first_sizes;  // of the parts that follow it
  std::uint32_t type_server;
  std::uint32_t debug_streams_size;  // the last part
  std::uint32_t edit_and_continue_size;
  std::array<std::uint32_t, 2> flags_and_machine;
};

// The numbers of the streams that the DBI stream ends by listing.
struct DebugStreams {
  std::uint16_t old_frame_data;
  std::array<std::uint16_t, 3> exceptions_fixups_and_map_to_source;
  std::uint16_t map_from_source;
  std::array<std::uint16_t, 4> sections_tokens_and_unwind_data;
  std::uint16_t frame_data;
};

// The info stream goes on with names, and a hash table from the offset of each to the number of its stream.
std::size_t stream_named(std::string_view name, ByteReader in) {
  const std::string_view names = in.bytes(in.fixed<std::uint32_t>());
  const auto count = in.fixed<std::uint32_t>();
  in.fixed<std::uint32_t>();  // its capacity
  for (int bit_sets = 2; bit_sets > 0; --bit_sets) in.bytes(in.fixed<std::uint32_t>() * sizeof(std::uint32_t));
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto [offset, stream] = in.fixed<std::array<std::uint32_t, 2>>();
    if (up_to_nul(from(names, offset)) == name) return stream;
  }
  return no_stream;
}

// A linker can put a word before them.
template <class Record>
std::vector<Record> sorted_records(std::string_view stream) {
  std::vector<Record> records;
  for (ByteReader in(stream.substr(stream.size() % sizeof(Record))); !in.at_end();)
    records.push_back(in.fixed<Record>());
  std::ranges::stable_sort(records, {}, &Record::start);
  return records;
}

}  // namespace

FrameData::FrameData(std::string_view pdb, const PdbReference& wanted) {
  const MsfFile file(pdb);
  const std::string info = file.read(info_stream);
  ByteReader rest_of_info(info);
  const auto guid = rest_of_info.fixed<InfoHeader>().guid;
  const auto dbi = ByteReader(file.read(dbi_stream, 0, sizeof(DbiHeader))).fixed<DbiHeader>();
  if (guid_text({guid.data(), guid.size()}) != wanted.guid || dbi.age != wanted.age)
    throw Error("it is from another build", "", ErrorKind::OtherBuild);

  std::uint64_t offset = sizeof dbi + dbi.edit_and_continue_size;
  for (const std::uint32_t size : dbi.first_sizes) offset += size;
  const auto streams = ByteReader(file.read(dbi_stream, offset, sizeof(DebugStreams))).fixed<DebugStreams>();
  if (streams.map_from_source != no_stream) throw Error("its binary was reordered after linking");
  records_ = sorted_records<Record>(file.read(streams.frame_data));
  old_records_ = sorted_records<OldRecord>(file.read(streams.old_frame_data));

  // The table has the path of every source file too. Few programs differ.
  constexpr std::uint64_t table_header_size = 12;
  constexpr std::uint64_t longest_program = 1024;
  const std::size_t strings = stream_named("/names", rest_of_info);
  std::map<std::uint32_t, std::uint32_t> new_offsets;
  for (Record& record : records_) {
    const auto [entry, is_new] = new_offsets.try_emplace(record.program, static_cast<std::uint32_t>(programs_.size()));
    if (is_new)
      programs_.append(up_to_nul(file.read(strings, table_header_size + record.program, longest_program))) += '\0';
    record.program = entry->second;
  }
}

std::optional<ListedFrame> FrameData::at(std::uint64_t address) const {
  const std::optional<ListedFrame> frame = by_record(address);
  return frame ? frame : by_old_record(address);
}

std::optional<ListedFrame> FrameData::by_record(std::uint64_t address) const {
  constexpr std::uint32_t starts_function = 4;
  constexpr std::ptrdiff_t most_in_function = 256;
  const Record* innermost = nullptr;
  const auto last = std::make_reverse_iterator(std::ranges::upper_bound(records_, address, {}, &Record::start));
  for (auto record = last; record != records_.rend() && record - last < most_in_function; ++record) {
    if (!innermost && address - record->start < record->size) innermost = &*record;
    if ((record->flags & starts_function) == 0) continue;
    if (!innermost) break;
    // MSVC's first record can describe the frame as it will be once the prolog has set ebp.
    if (innermost == &*record && address - record->start < record->prolog_size) return ListedFrame{record->start};
    return ListedFrame{record->start,
                       rule_of_frame_program(up_to_nul(from(programs_, innermost->program)),
                                             {innermost->locals, innermost->saved_registers, innermost->parameters})};
  }
  return std::nullopt;
}

std::optional<ListedFrame> FrameData::by_old_record(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(old_records_, address, {}, &OldRecord::start);
  if (after == old_records_.begin() || address - after[-1].start >= after[-1].size) return std::nullopt;
  const OldRecord& record = after[-1];
  if (address - record.start < record.prolog_size) return ListedFrame{record.start};
  constexpr unsigned has_frame_pointer = 3;  // FRAME_NONFPO, in the top two bits
  constexpr unsigned saved_register_bits = 7;
  const std::string_view program =
      record.flags >> 6U == has_frame_pointer ? "$eip $ebp 4 + ^ = $ebp $ebp ^ =" : "$eip .raSearch ^ =";
  return ListedFrame{record.start,
                     rule_of_frame_program(program, {record.locals * x86_32.word_size,
                                                     (record.flags & saved_register_bits) * x86_32.word_size})};
}

}  // namespace prof
