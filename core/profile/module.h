#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace prof {

// The values are stored in recordings.
enum class ModuleKind : std::uint8_t {
  Unknown = 0,  // code in no file, or a module whose record was lost. Addresses are the process's own
  Elf = 1,      // addresses are the ELF file's virtual addresses
  Pe = 2,       // addresses are RVAs
  Kernel = 3,
  Jit = 4,     // code that one process made at run time. Addresses are the process's own
  Probes = 5,  // stands for the cost of counting calls
};

// Tells one build of a module from every other. A field that the binary lacks is empty or zero.
// Byte strings are in lower-case hex, except the GUID, which is written as symbol stores write it.
struct ModuleIdentity {
  std::string build_id;
  std::uint32_t pe_timestamp = 0;
  std::uint32_t pe_image_size = 0;
  std::string pdb_guid;  // 32 upper-case hex digits
  std::uint32_t pdb_age = 0;
  std::string code_hash;  // only when there is neither a build ID nor a PDB GUID

  // False when the binary could not be read. No file can then be matched to the module.
  bool is_known() const { return *this != ModuleIdentity{}; }
  bool operator==(const ModuleIdentity&) const = default;
};

// Whether two binaries have the same code at the same addresses. Stripping a PE file changes its timestamp and size.
inline bool is_same_build(const ModuleIdentity& left, const ModuleIdentity& right) {
  return left.is_known() && left.build_id == right.build_id && left.pdb_guid == right.pdb_guid &&
         left.pdb_age == right.pdb_age && left.code_hash == right.code_hash;
}

// One build of an executable or library, at one path.
struct Module {
  ModuleKind kind = ModuleKind::Unknown;
  std::string path;  // as the target knew it, or a bracketed label such as "[vdso]"
  ModuleIdentity identity;

  // What the binary says of its debug file, so that symbols can be found without the binary.
  std::string pdb_path;  // for JIT code, its perf map
  std::string debug_link;
  std::uint32_t debug_link_crc = 0;

  std::uint64_t preferred_base = 0;  // of a PE file: tools that read the file itself add it to each RVA

  std::string_view name() const;
  bool can_have_names() const { return kind != ModuleKind::Unknown && kind != ModuleKind::Probes; }
  bool has_binary() const { return kind == ModuleKind::Elf || kind == ModuleKind::Pe; }
  bool operator==(const Module&) const = default;
};

// Whether a path of either system lies where the operating system and its packages keep their binaries.
bool is_system_path(std::string_view path);

}  // namespace prof
