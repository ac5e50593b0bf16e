#include "symbolize/debug_info/pdb_file.h"

#include <llvm/DebugInfo/CodeView/LazyRandomTypeCollection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/CodeView/TypeDeserializer.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h>
#include <llvm/DebugInfo/PDB/Native/InfoStream.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/PublicsStream.h>
#include <llvm/DebugInfo/PDB/Native/SymbolStream.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>
#include <llvm/Object/COFF.h>
#include <llvm/Support/BinaryByteStream.h>

#include "symbolize/debug_info/demangle.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/image/pe_image.h"

namespace prof {
namespace {

namespace cv = llvm::codeview;
namespace pdb = llvm::pdb;

template <class Value>
Value& stream_or_throw(llvm::Expected<Value&> stream) {
  if (!stream) throw_if_failed(stream.takeError());
  return *stream;
}

class CodeContributions final : public pdb::ISectionContribVisitor {
 public:
  CodeContributions(const PdbFile& file, RangeIndex<std::uint16_t>& index) : file_(file), index_(index) {}

  void visit(const pdb::SectionContrib2& piece) override { visit(piece.Base); }
  void visit(const pdb::SectionContrib& piece) override {
    const std::uint64_t start = file_.address_of(piece.ISect, piece.Off);
    const bool is_code =
        (piece.Characteristics & (llvm::COFF::IMAGE_SCN_MEM_EXECUTE | llvm::COFF::IMAGE_SCN_CNT_CODE)) != 0;
    if (start != 0 && is_code) index_.add(start, start + piece.Size, piece.Imod);
  }

 private:
  const PdbFile& file_;
  RangeIndex<std::uint16_t>& index_;
};

// LLVM does not check an index against the end of its table.
bool is_in(cv::LazyRandomTypeCollection& table, cv::TypeIndex index) {
  return !index.isSimple() && !index.isDecoratedItemId() && index.toArrayIndex() < table.capacity();
}

template <class Record>
Record decoded(const cv::CVType& type) {
  return value_or_throw(cv::TypeDeserializer::deserializeAs<Record>(type.data()));
}

}  // namespace

PdbFile::PdbFile(const std::string& path) {
  std::unique_ptr<llvm::MemoryBuffer> bytes = map_file(path);
  if (bytes->getBuffer().starts_with("BSJB"))
    throw Error("it is a portable PDB, for .NET code", "", ErrorKind::ManagedCode);
  if (!bytes->getBuffer().starts_with("Microsoft C/C++ MSF 7.00")) throw Error("it is not a PDB");
  file_ = std::make_unique<pdb::PDBFile>(
      path, std::make_unique<llvm::MemoryBufferByteStream>(std::move(bytes), llvm::endianness::little), memory_);
  throw_if_failed(file_->parseFileHeaders());
  throw_if_failed(file_->parseStreamData());
  dbi_ = &stream_or_throw(file_->getPDBDbiStream());
  CodeContributions visitor(*this, contributions_);
  dbi_->visitSectionContributions(visitor);
  contributions_.seal();
}

PdbFile::~PdbFile() = default;

std::string PdbFile::guid() const {
  const cv::GUID guid = stream_or_throw(file_->getPDBInfoStream()).getGuid();
  return guid_text({reinterpret_cast<const char*>(guid.Guid), sizeof guid.Guid});
}

std::uint32_t PdbFile::age() const { return dbi_->getAge(); }

bool PdbFile::is_fastlink() const {
  return (stream_or_throw(file_->getPDBInfoStream()).getFeatures() & pdb::PdbFeatureMinimalDebugInfo) != 0;
}

bool PdbFile::is_remapped() const {
  return dbi_->getDebugStreamIndex(pdb::DbgHeaderType::OmapFromSrc) != pdb::kInvalidStreamIndex;
}

std::uint32_t PdbFile::object_count() const { return dbi_->modules().getModuleCount(); }

bool PdbFile::has_lines() const {
  for (std::uint32_t index = 0; index < object_count(); ++index) {
    if (dbi_->modules().getModuleDescriptor(index).getC13LineInfoByteSize() > 0) return true;
  }
  return false;
}

std::string PdbFile::plain_name(std::string_view name) const {
  return dbi_->getMachineType() == pdb::PDB_Machine::x86 ? undecorated_symbol(name) : std::string(name);
}

std::uint64_t PdbFile::address_of(std::uint16_t section, std::uint32_t offset) const {
  const auto headers = dbi_->getSectionHeaders();
  return section == 0 || section > headers.size() ? 0 : std::uint64_t{headers[section - 1].VirtualAddress} + offset;
}

std::vector<SymbolTable::Entry> PdbFile::public_functions() const {
  std::vector<SymbolTable::Entry> entries;
  if (!file_->hasPDBPublicsStream()) return entries;
  const auto headers = dbi_->getSectionHeaders();
  const cv::CVSymbolArray records = stream_or_throw(file_->getPDBSymbolStream()).getSymbolArray();
  // An incremental link leaves stale records behind; the address map has only the live ones.
  for (const std::uint32_t offset : stream_or_throw(file_->getPDBPublicsStream()).getAddressMap()) {
    const auto record = records.at(offset);
    if (record == records.end() || record->kind() != cv::S_PUB32) continue;
    const auto symbol = value_or_throw(cv::SymbolDeserializer::deserializeAs<cv::PublicSym32>(*record));
    const std::uint64_t address = address_of(symbol.Segment, symbol.Offset);
    if (address != 0 && (headers[symbol.Segment - 1].Characteristics & llvm::COFF::IMAGE_SCN_MEM_EXECUTE) != 0) {
      entries.push_back({plain_name(symbol.Name), address});
    }
  }
  return entries;
}

std::string PdbFile::inlinee_name(cv::TypeIndex inlinee) const {
  cv::LazyRandomTypeCollection& ids = stream_or_throw(file_->getPDBIpiStream()).typeCollection();
  const std::optional<cv::CVType> id = is_in(ids, inlinee) ? ids.tryGetType(inlinee) : std::nullopt;
  if (id && id->kind() == cv::LF_MFUNC_ID) {
    const auto method = decoded<cv::MemberFuncIdRecord>(*id);
    cv::LazyRandomTypeCollection& types = stream_or_throw(file_->getPDBTpiStream()).typeCollection();
    if (!is_in(types, method.getClassType())) return method.getName().str();
    return (types.getTypeName(method.getClassType()) + "::" + method.getName()).str();
  }
  if (!id || id->kind() != cv::LF_FUNC_ID) return {};
  const auto function = decoded<cv::FuncIdRecord>(*id);
  if (!is_in(ids, function.getParentScope())) return function.getName().str();
  return (ids.getTypeName(function.getParentScope()) + "::" + function.getName()).str();
}

std::string PdbFile::inlinee_signature(cv::TypeIndex inlinee) const {
  cv::LazyRandomTypeCollection& ids = stream_or_throw(file_->getPDBIpiStream()).typeCollection();
  const std::optional<cv::CVType> id = is_in(ids, inlinee) ? ids.tryGetType(inlinee) : std::nullopt;
  if (!id || (id->kind() != cv::LF_MFUNC_ID && id->kind() != cv::LF_FUNC_ID)) return {};
  const cv::TypeIndex type = id->kind() == cv::LF_MFUNC_ID ? decoded<cv::MemberFuncIdRecord>(*id).getFunctionType()
                                                           : decoded<cv::FuncIdRecord>(*id).getFunctionType();
  cv::LazyRandomTypeCollection& types = stream_or_throw(file_->getPDBTpiStream()).typeCollection();
  return is_in(types, type) ? types.getTypeName(type).str() : "";
}

std::string PdbFile::string_at(std::uint32_t offset) const {
  return value_or_throw(stream_or_throw(file_->getStringTable()).getStringForID(offset)).str();
}

}  // namespace prof
