#include "symbolize/debug_info/pdb_object.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/CodeView/DebugInlineeLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>

#include <algorithm>

#include "core/base/byte_reader.h"
#include "symbolize/debug_info/pdb_imports.h"
#include "symbolize/debug_info/pdb_tables.h"

namespace prof {
namespace {

namespace cv = llvm::codeview;
using Function = PdbObject::Function;
using Place = PdbObject::Place;

template <class Record>
Record decoded(const cv::CVSymbol& symbol) {
  return value_or_throw(cv::SymbolDeserializer::deserializeAs<Record>(symbol));
}

class ObjectReader {
 public:
  ObjectReader(const PdbFile& file, PdbObject& object) : file_(file), object_(object), imports_(file) {}

  void read(const cv::DebugSubsectionRecord& subsection) {
    if (subsection.kind() == cv::DebugSubsectionKind::Lines)
      read_lines(parsed<cv::DebugLinesSubsectionRef>(subsection));
    if (subsection.kind() == cv::DebugSubsectionKind::FileChecksums) object_.files = source_files_in(file_, subsection);
    if (subsection.kind() == cv::DebugSubsectionKind::CrossScopeImports) imports_.read_table(subsection);
    if (subsection.kind() != cv::DebugSubsectionKind::InlineeLines) return;
    for (const cv::InlineeSourceLine& entry : parsed<cv::DebugInlineeLinesSubsectionRef>(subsection)) {
      declarations_[entry.Header->Inlinee] = {entry.Header->FileID, entry.Header->SourceLineNum};
    }
  }

  void read(const cv::CVSymbol& symbol) {
    switch (symbol.kind()) {
      case cv::S_GPROC32:
      case cv::S_LPROC32:
      case cv::S_GPROC32_ID:
      case cv::S_LPROC32_ID: {
        const auto function = decoded<cv::ProcSym>(symbol);
        add({.name = function.Name.str()}, function.Segment, function.CodeOffset, function.CodeSize);
        break;
      }
      case cv::S_THUNK32: {
        const auto thunk = decoded<cv::Thunk32Sym>(symbol);
        add({thunk.Name.str(), Function::Kind::Thunk}, thunk.Segment, thunk.Offset, thunk.Length);
        break;
      }
      case cv::S_TRAMPOLINE: {
        const auto thunk = decoded<cv::TrampolineSym>(symbol);
        add({.kind = Function::Kind::Thunk, .jumps_to = file_.address_of(thunk.TargetSection, thunk.TargetOffset)},
            thunk.ThunkSection, thunk.ThunkOffset, thunk.Size);
        break;
      }
      case cv::S_LABEL32: {
        const auto label = decoded<cv::LabelSym>(symbol);
        object_.labels.push_back({file_.plain_name(label.Name), file_.address_of(label.Segment, label.CodeOffset)});
        break;
      }
      case cv::S_SEPCODE:
        read_separated_code(ByteReader(llvm::toStringRef(symbol.content())));
        break;
      case cv::S_INLINESITE:
      case cv::S_INLINESITE2:
        read_inlined_call(symbol);
        break;
      case cv::S_INLINESITE_END:
        depth_ -= depth_ > 0 ? 1 : 0;
        break;
      default:
        break;
    }
  }

  // An inlined call's addresses can count from separated code, whose record comes after it.
  void place_inlined_calls() {
    for (const Pending& pending : pending_) {
      PdbObject::InlinedCall& call = object_.functions[pending.function].inlined[pending.call];
      follow_annotations(pending, call);
      call.lines.seal();
    }
  }

 private:
  struct Pending {
    std::size_t function = 0;
    std::size_t call = 0;
    std::vector<std::uint8_t> annotations;
  };

  void read_lines(const cv::DebugLinesSubsectionRef& table) {
    const std::uint64_t start = file_.address_of(table.header()->RelocSegment, table.header()->RelocOffset);
    std::vector<std::pair<std::uint32_t, Place>> rows;
    for (const cv::LineColumnEntry& block : table) {
      for (const cv::LineNumberEntry& entry : block.LineNumbers) {
        const cv::LineInfo info(entry.Flags);
        const bool is_hidden = info.isNeverStepInto() || info.isAlwaysStepInto();  // markers in place of a line
        rows.push_back({entry.Offset, {block.NameIndex, is_hidden ? 0 : info.getStartLine()}});
      }
    }
    std::ranges::stable_sort(rows, {}, &std::pair<std::uint32_t, Place>::first);
    for (std::size_t index = 0; start != 0 && index < rows.size(); ++index) {
      const std::uint32_t end =
          index + 1 < rows.size() ? rows[index + 1].first : std::uint32_t{table.header()->CodeSize};
      object_.lines.add(start + rows[index].first, start + end, rows[index].second);
    }
  }

  void add(Function function, std::uint16_t section, std::uint32_t offset, std::uint32_t size) {
    function.start = file_.address_of(section, offset);
    if (function.kind != Function::Kind::SeparatedCode) {
      current_ = function.owner = object_.functions.size();
      depth_ = 0;
    }
    if (function.start != 0) object_.code.add(function.start, function.start + size, object_.functions.size());
    object_.functions.push_back(std::move(function));
  }

  void read_separated_code(ByteReader in) {
    struct Record {
      std::uint32_t parent, end, size, flags, offset, parent_offset;
      std::uint16_t section, parent_section;
    };
    const auto record = in.fixed<Record>();
    const std::uint64_t parent = file_.address_of(record.parent_section, record.parent_offset);
    for (std::size_t owner = object_.functions.size(); owner-- > 0;) {
      if (object_.functions[owner].start != parent) continue;
      separated_[owner].push_back(file_.address_of(record.section, record.offset));
      add({.name = object_.functions[owner].name, .kind = Function::Kind::SeparatedCode, .owner = owner},
          record.section, record.offset, record.size);
      return;
    }
  }

  void read_inlined_call(const cv::CVSymbol& symbol) {
    if (object_.functions.empty()) return;
    ByteReader in(llvm::toStringRef(symbol.content()));
    in.bytes(8);  // its parent and its end
    const cv::TypeIndex inlinee(in.fixed<std::uint32_t>());
    if (symbol.kind() == cv::S_INLINESITE2) in.bytes(4);  // a count from profile-guided optimisation
    const std::string_view annotations = in.bytes(in.remaining());
    std::vector<PdbObject::InlinedCall>& calls = object_.functions[current_].inlined;
    pending_.push_back({current_, calls.size(), {annotations.begin(), annotations.end()}});
    const PdbImports::Inlinee* imported = inlinee.isDecoratedItemId() ? imports_.find(inlinee) : nullptr;
    // The reference is far above any key that the object's own files have.
    if (imported && declarations_.emplace(inlinee, Place{inlinee.getIndex(), imported->line}).second)
      object_.files[inlinee.getIndex()] = imported->file;
    calls.push_back({imported ? imported->id : inlinee, depth_++, declarations_[inlinee]});
  }

  // They are a small program. Each change of address starts a row, which runs to the next unless it is given a size.
  void follow_annotations(const Pending& pending, PdbObject::InlinedCall& call) {
    using Op = cv::BinaryAnnotationsOpCode;
    const std::vector<std::uint64_t>& separated = separated_[pending.function];
    std::uint64_t base = object_.functions[pending.function].start;
    std::uint64_t offset = 0;
    Place place = call.declaration;
    Place row;
    std::uint64_t row_start = 0;  // 0 while there is no open row
    const auto end_row = [&](std::uint64_t end) {
      if (row_start != 0) call.lines.add(std::exchange(row_start, 0), end, row);
    };
    const auto start_row = [&](std::uint32_t advance) {
      offset += advance;
      end_row(base + offset);
      row_start = base + offset;
      row = call.declaration.line == 0 ? Place{place.file} : place;  // lines count from the declaration's
    };

    const cv::BinaryAnnotationIterator end;
    for (cv::BinaryAnnotationIterator step(pending.annotations); step != end; ++step) {
      const cv::DecodedAnnotation& annotation = *step;
      const Op op = annotation.OpCode;
      if (op == Op::CodeOffset) offset = annotation.U1;
      if (op == Op::ChangeFile) place.file = annotation.U1;
      if (op == Op::ChangeLineOffset || op == Op::ChangeCodeOffsetAndLineOffset) place.line += annotation.S1;
      if (op == Op::ChangeCodeOffset || op == Op::ChangeCodeOffsetAndLineOffset) start_row(annotation.U1);
      if (op == Op::ChangeCodeLength) end_row(base + (offset += annotation.U1));
      if (op == Op::ChangeCodeLengthAndCodeOffset) {
        start_row(annotation.U2);
        end_row(base + offset + annotation.U1);
      }
      if (op == Op::ChangeCodeOffsetBase) {
        if (annotation.U1 > separated.size()) return;
        base = annotation.U1 == 0 ? object_.functions[pending.function].start : separated[annotation.U1 - 1];
        offset = 0;
      }
    }
  }

  const PdbFile& file_;
  PdbObject& object_;
  PdbImports imports_;
  std::map<cv::TypeIndex, Place> declarations_;
  std::map<std::size_t, std::vector<std::uint64_t>> separated_;
  std::vector<Pending> pending_;
  std::size_t current_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

void index_pdb_object(const PdbFile& file, std::uint16_t number, RangeIndex<std::uint16_t>& index) {
  const auto stream = open_pdb_object(file, number);
  if (!stream) return;
  PdbObject object;
  ObjectReader reader(file, object);
  for (const cv::CVSymbol& symbol : stream->symbols(nullptr)) {
    if (symbol.kind() != cv::S_INLINESITE && symbol.kind() != cv::S_INLINESITE2) reader.read(symbol);
  }
  for (const auto& code : object.code.ranges()) index.add(code.start, code.end, number);
}

PdbObject read_pdb_object(const PdbFile& file, std::uint16_t number) {
  PdbObject object;
  const auto stream = open_pdb_object(file, number);
  if (!stream) return object;
  ObjectReader reader(file, object);
  for (const cv::DebugSubsectionRecord& subsection : stream->subsections()) reader.read(subsection);
  for (const cv::CVSymbol& symbol : stream->symbols(nullptr)) reader.read(symbol);
  reader.place_inlined_calls();
  object.code.seal();
  std::erase_if(object.labels,
                [&](const SymbolTable::Entry& label) { return object.code.find(label.start) != nullptr; });
  object.lines.seal();
  return object;
}

}  // namespace prof
