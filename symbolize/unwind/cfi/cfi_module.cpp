#include "symbolize/unwind/cfi/cfi_module.h"

#include <algorithm>

#include "core/base/error.h"
#include "symbolize/code/encoding.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/locate/module_names.h"
#include "symbolize/unwind/cfi/cfi_file.h"
#include "symbolize/unwind/cfi/cfi_rows.h"
#include "symbolize/unwind/cfi/known_code.h"

namespace prof {
namespace {

constexpr std::uint64_t page_size = 4096;

std::optional<std::uint64_t> last_up_to(const std::vector<std::uint64_t>& starts, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(starts, address);
  return after == starts.begin() ? std::nullopt : std::optional(*std::prev(after));
}

}  // namespace

CfiModule::CfiModule(ModuleSource& source, std::vector<std::string> symbol_paths)
    : source_(source),
      symbol_paths_(std::move(symbol_paths)),
      pages_(page_size, [this](std::uint64_t offset, std::size_t size) { return file_->read(offset, size); }) {
  try {
    const ElfImage image(source.readable_path());
    description_ = image.describe();
    description_.path = source.path();
    file_ = std::make_unique<CfiFile>(source.readable_path());
    has_own_debug_frame_ = image.section(".debug_frame") || image.section(".zdebug_frame");
    read_layout(image);
  } catch (const Error&) {
    description_ = {ElfOrigin{}, source.path()};  // with no identity, which the search for its names reports
  }
}

CfiModule::~CfiModule() = default;

void CfiModule::read_layout(const ElfImage& image) {
  for (const ElfImage::Segment& segment : image.segments()) {
    if (segment.type == PT_LOAD) segments_.push_back(segment);
    if (segment.type != PT_GNU_EH_FRAME) continue;
    const std::string_view header = image.bytes_at(segment.address);
    search_table_ = find_search_table(header, segment.address);
    if (search_table_) starts_ = starts_in_search_table(*search_table_, header);
  }
  if (!search_table_) starts_ = starts_in_section(file_->elf(), ".eh_frame");
  if (image.is_program() || description_.name().starts_with("ld-")) process_entry_ = image.entry_point();
  for (const ElfImage::Section& section : image.sections()) {
    const auto range = AddressRange::sized(section.address, section.size);
    if (section.name == ".plt") lazy_stubs_ = range;
    if (section.name.starts_with(".plt") || section.name == ".iplt") stubs_.push_back(range);
  }
}

std::uint64_t CfiModule::bias(const Mapping& mapping) const {
  const std::uint64_t file_start = mapping.start - mapping.file_offset;
  // A mapping starts at a page, which can be inside the segment before its own.
  const ElfImage::Segment* best = nullptr;
  for (const ElfImage::Segment& segment : segments_) {
    const bool overlaps = segment.file_offset < mapping.file_offset + (mapping.end - mapping.start) &&
                          mapping.file_offset < segment.file_offset + segment.file_size;
    if (overlaps && (!best || (segment.is_code && !best->is_code))) best = &segment;
  }
  return best ? file_start + best->file_offset - best->address : file_start;
}

const CfiModule::Site& CfiModule::add_site(std::uint64_t address) {
  Site site = is_readable() ? find_site(address) : Site{};
  // The table is asked first, so that the code of an ordinary frame is never read.
  site.precedes_entry = std::ranges::binary_search(starts_, address + 1) && !site.rule.is_signal_frame &&
                        !ends_with_call(read_before(address + 1, longest_call));
  // A signal handler returns to such an address too, unless its trampoline's entry starts a byte early, as most do.
  if (site.precedes_entry && site.rule.kind == UnwindRule::Kind::NoTable) {
    if (const Site next = find_site(address + 1); next.rule.is_signal_frame) site = next;
  }
  return sites_[address] = site;
}

CfiFile* CfiModule::file_with_debug_frame() {
  if (has_own_debug_frame_) return file_.get();
  if (!debug_file_) {
    const std::string path =
        find_debug_frame_file({.module = description_, .held = source_.held_files(), .symbol_paths = symbol_paths_});
    debug_file_ = path.empty() ? nullptr : std::make_unique<CfiFile>(path);
  }
  return debug_file_->get();
}

CfiModule::Site CfiModule::find_site(std::uint64_t address) {
  Site site{rule_from_cfi(file_->eh_frame(), address, arch()), last_up_to(starts_, address)};
  if (site.rule.kind != UnwindRule::Kind::NoTable) return site;
  // Go's .debug_frame gives its first frame a caller.
  if (is_first_return(address + 1)) return {{.kind = UnwindRule::Kind::Root}};
  if (CfiFile* file = file_with_debug_frame()) {
    site.rule = rule_from_cfi(file->debug_frame(), address, arch());
    site.function_start = last_up_to(file->debug_starts(), address);
  }
  return site.rule.kind != UnwindRule::Kind::NoTable ? site : site_without_table(address);
}

CfiModule::Site CfiModule::site_without_table(std::uint64_t address) {
  constexpr std::uint64_t longest_entry_stub = 128;
  if (process_entry_ && address - *process_entry_ < longest_entry_stub &&
      last_up_to(starts_, address) < process_entry_) {
    return {{.kind = UnwindRule::Kind::Root}, process_entry_};
  }
  // lld, gold and mold write no CFI for PLT stubs.
  if (lazy_stubs_.contains(address)) {
    const std::uint64_t offset = address - lazy_stubs_.start;
    return {plt_rule(read(lazy_stubs_.start, known_code_reach),
                     read(address - offset % known_code_reach, known_code_reach), offset, arch())};
  }
  if (std::ranges::any_of(stubs_, [&](const AddressRange& range) { return range.contains(address); }))
    return {leaf_rule(arch())};
  if (const auto rule = signal_return_rule(read(address + 1, known_code_reach))) return {*rule, address + 1};
  return {};
}

bool CfiModule::is_first_return(std::uint64_t address) {
  return is_first_return_address(read_before(address, known_code_reach), read(address, known_code_reach));
}

std::vector<std::uint64_t> CfiModule::symbol_addresses() const {
  std::vector<std::uint64_t> addresses;
  try {
    const ElfImage image(source_.readable_path());
    if (!is_same_build(image.describe(), description_)) return {};
    for (const ElfTable table : {ElfTable::Static, ElfTable::Dynamic}) {
      for (const SymbolTable::Entry& symbol : elf_symbols(image, table)) {
        if (!symbol.may_be_local_label) addresses.push_back(symbol.start);
      }
    }
  } catch (const Error&) {
    return {};  // the file has gone
  }
  return addresses;
}

std::string CfiModule::read_before(std::uint64_t address, std::size_t size) {
  for (const ElfImage::Segment& segment : segments_) {
    if (address - 1 - segment.address < segment.file_size) size = std::min(size, address - segment.address);
  }
  return read(address - size, size);
}

std::string CfiModule::read(std::uint64_t address, std::size_t size) {
  const auto segment = std::ranges::find_if(
      segments_, [&](const ElfImage::Segment& loaded) { return address - loaded.address < loaded.file_size; });
  if (segment == segments_.end()) return {};
  size = std::min(size, segment->file_size - (address - segment->address));
  return pages_.read(segment->file_offset + (address - segment->address), size);
}

}  // namespace prof
