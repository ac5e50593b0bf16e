#include "symbolize/debug_info/open_dwarf.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <array>

#include "symbolize/image/llvm_file.h"

namespace prof {
namespace {

using Section = llvm::object::SectionRef;

void ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

llvm::StringRef name_of(const Section& section) { return value_or_none(section.getName()).value_or(""); }

// GNU's older form, which LLVM no longer reads: "ZLIB", the size in eight big-endian bytes, and a zlib stream.
bool is_zdebug(const Section& section) { return name_of(section).starts_with(".zdebug_"); }

// Those for names and lines. Where variables are kept is much of the rest.
bool is_needed(llvm::StringRef name) {
  constexpr std::array<llvm::StringRef, 11> needed{"abbrev",   "addr",   "aranges",  "cu_index", "info",       "line",
                                                   "line_str", "ranges", "rnglists", "str",      "str_offsets"};
  name.consume_back(".dwo");
  return name.consume_front("debug_") && std::ranges::find(needed, name) != needed.end();
}

template <class Fill>
std::unique_ptr<llvm::MemoryBuffer> filled(std::uint64_t size, const Fill& fill) {
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size);
  if (!buffer || llvm::errorToBool(fill(reinterpret_cast<std::uint8_t*>(buffer->getBufferStart())))) return nullptr;
  return buffer;
}

// Null if it is damaged.
std::unique_ptr<llvm::MemoryBuffer> contents_of(const Section& section) {
  llvm::StringRef bytes = value_or_none(section.getContents()).value_or("");
  if (section.isCompressed()) {
    if (bytes.starts_with(std::string(1, llvm::ELF::ELFCOMPRESS_ZSTD)) && !llvm::compression::zstd::isAvailable()) {
      throw Error("its debug information is compressed with zstd, which this build of prof cannot read",
                  "run `prof symbols --update` on Linux, or convert it with objcopy --compress-debug-sections=zlib");
    }
    auto decompressor = value_or_none(
        llvm::object::Decompressor::create(name_of(section), bytes, true, section.getObject()->is64Bit()));
    if (!decompressor) return nullptr;
    const std::uint64_t size = decompressor->getDecompressedSize();
    return filled(size, [&](std::uint8_t* out) { return decompressor->decompress({out, size}); });
  }
  if (!is_zdebug(section)) return llvm::MemoryBuffer::getMemBuffer(bytes, "", false);
  if (!bytes.consume_front("ZLIB") || bytes.size() < sizeof(std::uint64_t)) return nullptr;
  std::size_t size = llvm::support::endian::read64be(bytes.data());
  const auto stream = llvm::arrayRefFromStringRef(bytes.drop_front(sizeof(std::uint64_t)));
  return filled(size, [&](std::uint8_t* out) { return llvm::compression::zlib::decompress(stream, out, size); });
}

}  // namespace

std::shared_ptr<llvm::DWARFContext> open_dwarf(const Image& image) {
  const auto sections = image.object().sections();
  if (std::none_of(sections.begin(), sections.end(),
                   [](const Section& one) { return one.isCompressed() || is_zdebug(one); })) {
    return llvm::DWARFContext::create(image.object(), llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr, "",
                                      ignore, ignore);
  }
  // LLVM would decompress every section, and that is most of the time that naming a distribution's library takes.
  struct Decompressed {
    llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
    std::unique_ptr<llvm::DWARFContext> context;
  };
  const auto dwarf = std::make_shared<Decompressed>();
  for (const Section& section : sections) {
    const llvm::StringRef name = name_of(section).ltrim(".z");
    if (auto contents = is_needed(name) ? contents_of(section) : nullptr) dwarf->sections[name] = std::move(contents);
  }
  dwarf->context = llvm::DWARFContext::create(dwarf->sections, image.arch().word_size, true, ignore, ignore);
  return {dwarf, dwarf->context.get()};
}

}  // namespace prof
