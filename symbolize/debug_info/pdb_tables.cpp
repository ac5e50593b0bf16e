#include "symbolize/debug_info/pdb_tables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/CodeView/DebugChecksumsSubsection.h>
#include <llvm/DebugInfo/MSF/MappedBlockStream.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>

namespace prof {

namespace cv = llvm::codeview;

std::optional<llvm::pdb::ModuleDebugStreamRef> open_pdb_object(const PdbFile& file, std::uint32_t number) {
  if (number >= file.object_count()) return std::nullopt;
  const llvm::pdb::DbiModuleDescriptor descriptor = file.dbi().modules().getModuleDescriptor(number);
  if (descriptor.getModuleStreamIndex() == llvm::pdb::kInvalidStreamIndex) return std::nullopt;
  llvm::pdb::ModuleDebugStreamRef stream(
      descriptor, value_or_throw(file.streams().safelyCreateIndexedStream(descriptor.getModuleStreamIndex())));
  throw_if_failed(stream.reload());
  return stream;
}

std::map<std::uint32_t, SourceFile> source_files_in(const PdbFile& file, const cv::DebugSubsectionRecord& checksums) {
  std::map<std::uint32_t, SourceFile> files;
  const auto table = parsed<cv::DebugChecksumsSubsectionRef>(checksums);
  for (auto entry = table.begin(); entry != table.end(); ++entry) {
    SourceFile& source = files[entry.offset()];
    source.path = file.string_at(entry->FileNameOffset);
    if (entry->Kind > cv::FileChecksumKind::SHA256) continue;
    source.checksum_kind = static_cast<ChecksumKind>(entry->Kind);
    source.checksum = llvm::toHex(entry->Checksum, /*LowerCase=*/true);
  }
  return files;
}

}  // namespace prof
