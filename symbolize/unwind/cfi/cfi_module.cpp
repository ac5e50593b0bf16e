#include "symbolize/unwind/cfi/cfi_module.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "symbolize/unwind/cfi/cfi_rows.h"

namespace prof {
namespace {

using namespace std::string_view_literals;
using Base = UnwindRule::Base;

constexpr std::uint64_t page_size = 4096;

// musl's return from a signal has no CFI. The stack holds a ucontext_t, with the interrupted registers at these
// offsets.
constexpr std::int32_t ucontext_rbp = 120;
constexpr std::int32_t ucontext_rsp = 160;
constexpr std::int32_t ucontext_rip = 168;
constexpr auto signal_return = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv;  // mov rax, SYS_rt_sigreturn; syscall
constexpr UnwindRule signal_rule{.kind = UnwindRule::Kind::Step,
                                 .cfa_is_stored = true,
                                 .is_signal_frame = true,
                                 .rbp_state = UnwindRule::Saved::InSlot,
                                 .cfa = {Base::Rsp, ucontext_rsp},
                                 .return_address = {Base::Rsp, ucontext_rip},
                                 .rbp = {Base::Rsp, ucontext_rbp}};

std::optional<std::uint64_t> last_up_to(const std::vector<std::uint64_t>& starts, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(starts, address);
  return after == starts.begin() ? std::nullopt : std::optional(*std::prev(after));
}

}  // namespace

struct CfiModule::Tables {
  Tables(const std::string& path, bool has_debug_frame)
      : descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), can_open_debug_frame(has_debug_frame) {
    elf_version(EV_CURRENT);
    file = elf_begin(descriptor, ELF_C_READ, nullptr);
    put_search_table_first(file);
    eh_frame = dwarf_getcfi_elf(file);
  }
  Tables(const Tables&) = delete;
  ~Tables() {
    dwarf_end(debug_info);
    if (eh_frame) dwarf_cfi_end(eh_frame);
    elf_end(file);
    close(descriptor);
  }

  // It is opened only when needed, because libdw then reads all the debug information.
  Dwarf_CFI* debug_frame() {
    if (std::exchange(can_open_debug_frame, false)) {
      debug_info = dwarf_begin_elf(file, DWARF_C_READ, nullptr);
      debug_starts = starts_in_section(file, ".debug_frame");
    }
    return debug_info ? dwarf_getcfi(debug_info) : nullptr;
  }

  std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor, bytes.data(), size, static_cast<off_t>(offset)), 0));
    return bytes;
  }

  int descriptor;
  bool can_open_debug_frame;
  Elf* file = nullptr;
  Dwarf_CFI* eh_frame = nullptr;
  Dwarf* debug_info = nullptr;
  std::vector<std::uint64_t> debug_starts;
};

CfiModule::CfiModule(ModuleSource& source)
    : pages_(page_size, [this](std::uint64_t offset, std::size_t size) { return tables_->read(offset, size); }) {
  try {
    const ElfImage image(source.readable_path());
    description_ = image.describe();
    description_.path = source.path();
    tables_ = std::make_unique<Tables>(source.readable_path(), image.section(".debug_frame") != nullptr);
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
  if (!search_table_) starts_ = starts_in_section(tables_->file, ".eh_frame");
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
  return sites_[address] = is_readable() ? find_site(address) : Site{};
}

CfiModule::Site CfiModule::find_site(std::uint64_t address) {
  Site site{rule_from_cfi(tables_->eh_frame, address), last_up_to(starts_, address)};
  if (site.rule.kind != UnwindRule::Kind::NoTable) return site;
  site.rule = rule_from_cfi(tables_->debug_frame(), address);
  site.function_start = last_up_to(tables_->debug_starts, address);
  return site.rule.kind != UnwindRule::Kind::NoTable ? site : site_without_table(address);
}

CfiModule::Site CfiModule::site_without_table(std::uint64_t address) {
  constexpr std::uint64_t longest_entry_stub = 128;
  if (process_entry_ && address - *process_entry_ < longest_entry_stub &&
      last_up_to(starts_, address) < process_entry_) {
    return {{.kind = UnwindRule::Kind::Root}, process_entry_};
  }
  // lld and gold write no CFI for PLT stubs. A lazy stub pushes its number and jumps to the first, which pushes again.
  if (lazy_stubs_.contains(address)) {
    constexpr std::uint64_t stub_size = 16;
    constexpr auto endbr64 = "\xf3\x0f\x1e\xfa"sv;
    // Where the push ends: it opens the first stub, and in the others follows an endbr64 or an indirect jump.
    constexpr std::uint64_t push_end_in_first = 6;
    constexpr std::uint64_t push_end_after_endbr64 = 9;
    constexpr std::uint64_t push_end_after_jump = 11;
    const bool is_first = address - lazy_stubs_.start < stub_size;
    const std::uint64_t offset = (address - lazy_stubs_.start) % stub_size;
    const bool has_endbr64 = read(address - offset, stub_size).starts_with(endbr64);
    const std::uint64_t push_end = is_first      ? push_end_in_first
                                   : has_endbr64 ? push_end_after_endbr64
                                                 : push_end_after_jump;
    const int pushes = (is_first ? 1 : 0) + (offset >= push_end ? 1 : 0);
    return {leaf_rule(pushes * x86_64.word_size)};
  }
  if (std::ranges::any_of(stubs_, [&](const AddressRange& range) { return range.contains(address); }))
    return {leaf_rule()};
  if (read(address + 1, signal_return.size()) == signal_return) return {signal_rule, address + 1};
  return {};
}

std::string CfiModule::read(std::uint64_t address, std::size_t size) {
  const auto segment = std::ranges::find_if(
      segments_, [&](const ElfImage::Segment& loaded) { return address - loaded.address < loaded.file_size; });
  if (segment == segments_.end()) return {};
  size = std::min(size, segment->file_size - (address - segment->address));
  return pages_.read(segment->file_offset + (address - segment->address), size);
}

}  // namespace prof
