#include "symbolize/debug_info/pdb_imports.h"

#include <llvm/DebugInfo/CodeView/DebugCrossExSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugInlineeLinesSubsection.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>

#include "core/base/byte_reader.h"
#include "core/base/text/letters.h"
#include "symbolize/debug_info/pdb_tables.h"

namespace prof {

namespace cv = llvm::codeview;

// LLVM's own reader of this table stops after its first object.
void PdbImports::read_table(const cv::DebugSubsectionRecord& subsection) {
  llvm::StringRef bytes;
  throw_if_failed(llvm::BinaryStreamReader(subsection.getRecordData())
                      .readFixedString(bytes, static_cast<std::uint32_t>(subsection.getRecordData().getLength())));
  for (ByteReader in(bytes); !in.at_end();) {
    Exporter& exporter = exporters_.emplace_back(Exporter{file_.string_at(in.fixed<std::uint32_t>())});
    for (auto left = in.fixed<std::uint32_t>(); left > 0; --left) exporter.ids.push_back(in.fixed<std::uint32_t>());
  }
}

const PdbImports::Inlinee* PdbImports::find(cv::TypeIndex reference) {
  const std::uint32_t object = reference.getIndex() >> 20 & 0x7ff;
  const std::uint32_t place = reference.getIndex() & 0xfffff;
  if (object >= exporters_.size() || place >= exporters_[object].ids.size()) return nullptr;
  Exporter& exporter = exporters_[object];
  if (!exporter.exports) exporter.exports = exports_of(exporter.name);
  const auto found = exporter.exports->find(exporter.ids[place]);
  return found == exporter.exports->end() ? nullptr : &found->second;
}

std::map<std::uint32_t, PdbImports::Inlinee> PdbImports::exports_of(const std::string& name) const {
  // The names are the paths of object files, whose case Windows ignores.
  const std::string wanted = lower_case(name);
  std::uint32_t number = 0;
  while (number < file_.object_count() &&
         lower_case(file_.dbi().modules().getModuleDescriptor(number).getModuleName()) != wanted)
    ++number;
  const auto stream = open_pdb_object(file_, number);
  if (!stream) return {};

  std::map<std::uint32_t, Inlinee> exports;
  std::map<std::uint32_t, SourceFile> files;
  std::map<cv::TypeIndex, cv::InlineeSourceLineHeader> declarations;
  for (const cv::DebugSubsectionRecord& subsection : stream->subsections()) {
    if (subsection.kind() == cv::DebugSubsectionKind::FileChecksums) {
      files = source_files_in(file_, subsection);
    } else if (subsection.kind() == cv::DebugSubsectionKind::CrossScopeExports) {
      for (const cv::CrossModuleExport& entry : parsed<cv::DebugCrossModuleExportsSubsectionRef>(subsection))
        exports[entry.Local].id = cv::TypeIndex(entry.Global);
    } else if (subsection.kind() == cv::DebugSubsectionKind::InlineeLines) {
      for (const cv::InlineeSourceLine& entry : parsed<cv::DebugInlineeLinesSubsectionRef>(subsection))
        declarations[entry.Header->Inlinee] = *entry.Header;
    }
  }
  for (auto& [own_id, inlinee] : exports) {
    const auto declaration = declarations.find(inlinee.id);
    if (declaration == declarations.end()) continue;
    inlinee.file = files[declaration->second.FileID];
    inlinee.line = declaration->second.SourceLineNum;
  }
  return exports;
}

}  // namespace prof
