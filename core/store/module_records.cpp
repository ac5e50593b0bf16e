#include "core/store/records.h"

namespace prof::store {
namespace {

// A module's record has the same fields whatever its origin. Those that an origin has no use for are empty or zero.
struct ModuleFields {
  std::string build_id;
  std::uint32_t pe_timestamp = 0;
  std::uint32_t pe_image_size = 0;
  std::string pdb_guid;
  std::uint32_t pdb_age = 0;
  std::string other_identity;  // see Module::identity()
  std::string names_path;      // of a PDB or a perf map
  DebugLink debug_link;
  std::uint64_t preferred_base = 0;
  bool is_from_microsoft = false;
  bool is_32_bit = false;
};

constexpr std::uint64_t microsoft_flag = 1;
constexpr std::uint64_t flag_of_32_bit = 2;

ModuleFields fields_of(const UnknownOrigin& /*origin*/) { return {}; }
ModuleFields fields_of(const ProbesOrigin& /*origin*/) { return {}; }
ModuleFields fields_of(const UnseenOrigin& /*origin*/) { return {}; }
ModuleFields fields_of(const RuntimeOrigin& /*origin*/) { return {}; }
ModuleFields fields_of(const KernelOrigin& kernel) { return {.other_identity = kernel.boot_id}; }
ModuleFields fields_of(const JitOrigin& jit) {
  return {.other_identity = jit.process_key, .names_path = jit.perf_map_path};
}
ModuleFields fields_of(const ElfOrigin& elf) {
  return {.build_id = elf.build_id,
          .other_identity = elf.code_hash,
          .debug_link = elf.debug_link,
          .is_32_bit = elf.is_32_bit};
}
ModuleFields fields_of(const PeOrigin& pe) {
  return {.pe_timestamp = pe.timestamp,
          .pe_image_size = pe.image_size,
          .pdb_guid = pe.pdb.guid,
          .pdb_age = pe.pdb.age,
          .other_identity = pe.code_hash,
          .names_path = pe.pdb.path,
          .debug_link = pe.debug_link,
          .preferred_base = pe.preferred_base,
          .is_from_microsoft = pe.is_from_microsoft,
          .is_32_bit = pe.is_32_bit};
}

ModuleOrigin origin_of(ModuleKind kind, const ModuleFields& fields) {
  switch (kind) {
    case ModuleKind::Elf:
      return ElfOrigin{fields.build_id, fields.other_identity, fields.debug_link, fields.is_32_bit};
    case ModuleKind::Pe:
      return PeOrigin{.timestamp = fields.pe_timestamp,
                      .image_size = fields.pe_image_size,
                      .preferred_base = fields.preferred_base,
                      .pdb = {fields.pdb_guid, fields.pdb_age, fields.names_path},
                      .code_hash = fields.other_identity,
                      .debug_link = fields.debug_link,
                      .is_from_microsoft = fields.is_from_microsoft,
                      .is_32_bit = fields.is_32_bit};
    case ModuleKind::Kernel:
      return KernelOrigin{fields.other_identity};
    case ModuleKind::Jit:
      return JitOrigin{fields.other_identity, fields.names_path};
    case ModuleKind::Probes:
      return ProbesOrigin{};
    case ModuleKind::Unseen:
      return UnseenOrigin{};
    case ModuleKind::Runtime:
      return RuntimeOrigin{};
    case ModuleKind::Unknown:
      break;
  }
  return UnknownOrigin{};
}

}  // namespace

void encode(ByteWriter& out, const Module& module) {
  const ModuleFields fields = std::visit([](const auto& origin) { return fields_of(origin); }, module.origin);
  ByteWriter record;
  record.varint(number(module.kind()));
  record.string(module.path);
  record.string(fields.build_id);
  record.varint(fields.pe_timestamp);
  record.varint(fields.pe_image_size);
  record.string(fields.pdb_guid);
  record.varint(fields.pdb_age);
  record.string(fields.other_identity);
  record.string(fields.names_path);
  record.string(fields.debug_link.file_name);
  record.varint(fields.debug_link.crc);
  record.varint(fields.preferred_base);
  record.varint((fields.is_from_microsoft ? microsoft_flag : 0) | (fields.is_32_bit ? flag_of_32_bit : 0));
  out.string(record.data());
}

Module decode_module(ByteReader& in) {
  ByteReader record(in.string());
  const std::uint64_t kind = record.varint();
  std::string path = decode_text(record);
  ModuleFields fields;
  fields.build_id = decode_text(record);
  fields.pe_timestamp = record.varint32();
  fields.pe_image_size = record.varint32();
  fields.pdb_guid = decode_text(record);
  fields.pdb_age = record.varint32();
  fields.other_identity = decode_text(record);
  fields.names_path = decode_text(record);
  fields.debug_link.file_name = decode_text(record);
  fields.debug_link.crc = record.varint32();
  fields.preferred_base = record.varint();
  // Before 1.6, the folder is all the evidence that there is.
  const std::uint64_t flags_by_folder = is_in_system_folder(path) ? microsoft_flag : 0;
  const std::uint64_t flags = record.at_end() ? flags_by_folder : record.varint();
  fields.is_from_microsoft = (flags & microsoft_flag) != 0;
  fields.is_32_bit = (flags & flag_of_32_bit) != 0;
  // A later version may add kinds.
  const bool is_known = kind < std::variant_size_v<ModuleOrigin>;
  return {origin_of(is_known ? static_cast<ModuleKind>(kind) : ModuleKind::Unknown, fields), std::move(path)};
}

}  // namespace prof::store
