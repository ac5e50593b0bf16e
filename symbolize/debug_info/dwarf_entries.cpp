#include "symbolize/debug_info/dwarf_entries.h"

#include <fmt/core.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

#include "core/base/text/file_name.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

namespace dw = llvm::dwarf;

constexpr int longest_chain = 16;  // a damaged file can have a loop

void ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with('\\') || from(path, 1).starts_with(':');
}

}  // namespace

DwarfEntries::DwarfEntries(std::shared_ptr<const Image> shared)
    : shared_image_(std::move(shared)), shared_(shared_image_ ? open_dwarf(*shared_image_) : nullptr) {}

llvm::DWARFDie DwarfEntries::origin_of(llvm::DWARFDie entry) const {
  const auto reference = entry.find({dw::DW_AT_abstract_origin, dw::DW_AT_specification});
  if (!reference) return {};
  const dw::Form form = reference->getForm();
  if (form != dw::DW_FORM_GNU_ref_alt && form != dw::DW_FORM_ref_sup4 && form != dw::DW_FORM_ref_sup8) {
    return entry.getAttributeValueAsReferencedDie(*reference);
  }
  return shared_ ? shared_->getDIEForOffset(reference->getRawUValue()) : llvm::DWARFDie();
}

llvm::DWARFDie DwarfEntries::owner_of(llvm::DWARFDie entry, llvm::ArrayRef<dw::Attribute> attributes) const {
  for (int step = 0; entry && step < longest_chain; ++step, entry = origin_of(entry)) {
    if (entry.find(attributes)) return entry;
  }
  return {};
}

std::string DwarfEntries::text(llvm::DWARFDie entry, llvm::ArrayRef<dw::Attribute> attributes) const {
  const auto value = owner_of(entry, attributes).find(attributes);
  if (!value) return {};
  if (value->getForm() != dw::DW_FORM_GNU_strp_alt && value->getForm() != dw::DW_FORM_strp_sup) {
    return dw::toString(value, "");
  }
  return shared_ ? std::string(up_to_nul(from(shared_->getDWARFObj().getStrSection(), value->getRawUValue()))) : "";
}

std::string DwarfEntries::linkage_name(llvm::DWARFDie entry) const {
  return text(entry, {dw::DW_AT_linkage_name, dw::DW_AT_MIPS_linkage_name});
}

llvm::DWARFDie DwarfEntries::first_declaration(llvm::DWARFDie entry) const {
  for (int step = 0; step < longest_chain && origin_of(entry); ++step) entry = origin_of(entry);
  return entry;
}

bool DwarfEntries::is_closure(llvm::DWARFDie type) const {
  if (type.getTag() != dw::DW_TAG_structure_type && type.getTag() != dw::DW_TAG_class_type) return false;
  return own_name(type).empty() && llvm::any_of(type.children(), [&](llvm::DWARFDie member) {
           return own_name(member).starts_with("operator()");
         });
}

std::string DwarfEntries::unnamed_scope(llvm::DWARFDie scope) const {
  if (scope.getTag() == dw::DW_TAG_namespace) return "(anonymous namespace)";
  if (!is_closure(scope)) return "(anonymous class)";
  const auto position = [](llvm::DWARFDie type) {
    return std::tuple(dw::toUnsigned(type.find(dw::DW_AT_decl_line), 0),
                      dw::toUnsigned(type.find(dw::DW_AT_decl_column), 0), type.getOffset());
  };
  std::vector<llvm::DWARFDie> blocks{scope.getParent()};
  while (blocks[0] && blocks[0].getTag() == dw::DW_TAG_lexical_block) blocks[0] = blocks[0].getParent();
  int ordinal = 1;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    for (const llvm::DWARFDie child : llvm::DWARFDie(blocks[index]).children()) {
      if (child.getTag() == dw::DW_TAG_lexical_block) blocks.push_back(child);
      if (is_closure(child) && position(child) < position(scope)) ++ordinal;
    }
  }
  return fmt::format("{{lambda#{}}}", ordinal);
}

std::string DwarfEntries::qualified_name(llvm::DWARFDie entry) const {
  std::string name = text(entry, dw::DW_AT_name);
  for (int step = 0; !name.empty() && step < 4 * longest_chain; ++step) {
    // Only the declaration is inside its scopes.
    if (const llvm::DWARFDie origin = origin_of(entry)) {
      entry = origin;
      continue;
    }
    entry = entry.getParent();
    if (!entry || dw::isUnitType(entry.getTag())) break;
    if (entry.getTag() == dw::DW_TAG_lexical_block) continue;
    std::string scope = text(entry, dw::DW_AT_name);
    if (scope.empty()) scope = unnamed_scope(entry);
    name.insert(0, scope + "::");
  }
  return name;
}

std::pair<SourceFile, std::uint32_t> DwarfEntries::declaration(llvm::DWARFDie entry) {
  // GCC gives a lambda's place only to its closure.
  if (!owner_of(entry, dw::DW_AT_decl_line)) {
    if (const llvm::DWARFDie type = first_declaration(entry).getParent(); type && is_closure(type)) entry = type;
  }
  const auto line = dw::toUnsigned(owner_of(entry, dw::DW_AT_decl_line).find(dw::DW_AT_decl_line), 0);
  const llvm::DWARFDie owner = owner_of(entry, dw::DW_AT_decl_file);
  if (!owner) return {};
  return {file(*owner.getDwarfUnit(), dw::toUnsigned(owner.find(dw::DW_AT_decl_file), 0)),
          static_cast<std::uint32_t>(line)};
}

const llvm::DWARFDebugLine::LineTable* DwarfEntries::line_table(llvm::DWARFUnit& unit) {
  return llvm::expectedToStdOptional(unit.getContext().getLineTableForUnit(&unit, ignore)).value_or(nullptr);
}

const SourceFile& DwarfEntries::file(llvm::DWARFUnit& unit, std::uint64_t index) {
  const auto [entry, is_new] = files_.try_emplace({&unit, index});
  SourceFile& file = entry->second;
  if (!is_new) return file;
  const auto skeleton = skeletons_.find(&unit);
  llvm::DWARFUnit& owner = skeleton == skeletons_.end() ? unit : *skeleton->second;
  const llvm::DWARFDebugLine::LineTable* table = line_table(owner);
  if (!table || !table->hasFileAtIndex(index)) return file;

  // LLVM would join the parts with this system's slash, and a recording must not depend on where it was named.
  const llvm::DWARFDebugLine::Prologue& header = table->Prologue;
  const llvm::DWARFDebugLine::FileNameEntry& listed = header.getFileNameEntry(index);
  file.path = dw::toString(listed.Name, "");
  const auto put_in = [&](std::string folder) {
    if (is_absolute(file.path) || folder.empty()) return;
    if (!file_name_of(folder).empty()) folder += folder.find('\\') == std::string::npos ? '/' : '\\';
    file.path.insert(0, folder);
  };
  const bool lists_own_folder = header.getVersion() >= 5;
  const std::uint64_t folder = listed.DirIdx - (lists_own_folder ? 0 : 1);
  if (folder < header.IncludeDirectories.size()) put_in(dw::toString(header.IncludeDirectories[folder], ""));
  if (!lists_own_folder || folder != 0) put_in(text(owner.getUnitDIE(), dw::DW_AT_comp_dir));
  if (header.ContentTypes.HasMD5) {
    file.checksum_kind = ChecksumKind::Md5;
    file.checksum = listed.Checksum.digest().str();
  }
  return file;
}

}  // namespace prof
