#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace prof {

// Where a module's code came from. That decides what its addresses mean, what tells one build from another, and where
// its names are sought. A field that the binary lacks is empty or zero, and so are all if it could not be read.
// Byte strings are in lower-case hex unless a comment says otherwise.

// Code in no file, or a module whose record was lost. Addresses are the process's own.
struct UnknownOrigin {
  bool operator==(const UnknownOrigin&) const = default;
};

// A .gnu_debuglink section: the name and CRC-32 of the file to which the debug information was moved.
struct DebugLink {
  std::string file_name;
  std::uint32_t crc = 0;

  bool operator==(const DebugLink&) const = default;
};

// Addresses are the file's virtual addresses.
struct ElfOrigin {
  std::string build_id;
  std::string code_hash;  // of its executable segments; only when it has no build ID
  DebugLink debug_link;
  bool is_32_bit = false;

  bool operator==(const ElfOrigin&) const = default;
};

// A PE file's RSDS record. GNU ld's --build-id writes one too, with no path.
struct PdbReference {
  std::string guid;  // 32 upper-case hex digits, as symbol stores write it
  std::uint32_t age = 0;
  std::string path;

  bool operator==(const PdbReference&) const = default;
};

// Addresses are RVAs.
struct PeOrigin {
  std::uint32_t timestamp = 0;
  std::uint32_t image_size = 0;
  std::uint64_t preferred_base = 0;  // tools that read the file itself add it to each RVA
  PdbReference pdb;
  std::string code_hash;  // of its executable sections; only when it has no PDB GUID
  DebugLink debug_link;
  bool is_from_microsoft = false;  // by its version resource; Wine's stand-ins count too
  bool is_32_bit = false;

  bool operator==(const PeOrigin&) const = default;
};

// The kernel's image, or one of its modules. Addresses are the kernel's own, and change at each boot.
struct KernelOrigin {
  std::string boot_id;  // as /proc gives it

  bool operator==(const KernelOrigin&) const = default;
};

// Code that one process made at run time. Addresses are that process's own.
struct JitOrigin {
  std::string process_key;  // any text that no other process of the recording has
  std::string perf_map_path;

  bool operator==(const JitOrigin&) const = default;
};

// Stands for the cost of counting calls. It has no addresses.
struct ProbesOrigin {
  bool operator==(const ProbesOrigin&) const = default;
};

// Stands for time that no sample saw. Each address is an UnseenCause.
struct UnseenOrigin {
  bool operator==(const UnseenOrigin&) const = default;
};

// Functions that a language runtime named during the recording: an assembly's, or all of Python's. An address stands
// for a line, and is a hash of what describes it, so it means the same in every recording.
struct RuntimeOrigin {
  bool operator==(const RuntimeOrigin&) const = default;
};

inline constexpr std::string_view python_module_path = "[python]";
inline constexpr std::string_view jit_module_path = "[jit]";

using ModuleOrigin = std::variant<UnknownOrigin, ElfOrigin, PeOrigin, KernelOrigin, JitOrigin, ProbesOrigin,
                                  UnseenOrigin, RuntimeOrigin>;

// ModuleOrigin's alternatives, in the same order. The values are stored in recordings.
enum class ModuleKind : std::uint8_t {
  Unknown = 0,
  Elf = 1,
  Pe = 2,
  Kernel = 3,
  Jit = 4,
  Probes = 5,
  Unseen = 6,
  Runtime = 7
};

// One build of an executable or library, at one path.
struct Module {
  ModuleOrigin origin;
  std::string path;  // as the target knew it, or a bracketed label such as "[vdso]"

  ModuleKind kind() const { return static_cast<ModuleKind>(origin.index()); }
  // These two assume that kind.
  const ElfOrigin& elf() const { return std::get<ElfOrigin>(origin); }
  const PeOrigin& pe() const { return std::get<PeOrigin>(origin); }

  std::string_view name() const;
  // Whether its names are sought in files.
  bool can_have_names() const { return has_binary() || kind() == ModuleKind::Kernel || kind() == ModuleKind::Jit; }
  bool has_binary() const { return kind() == ModuleKind::Elf || kind() == ModuleKind::Pe; }
  bool is_32_bit() const { return kind() == ModuleKind::Elf ? elf().is_32_bit : has_binary() && pe().is_32_bit; }
  bool is_python() const { return kind() == ModuleKind::Runtime && path == python_module_path; }

  // What its linker wrote to tell it from other builds: a build ID or a PDB GUID. Empty if it has neither.
  std::string_view linker_id() const;
  // That, or else whatever stands in for it: a hash of its code, its boot, or its process. It is empty when the binary
  // could not be read; no file can then be matched to the module.
  std::string_view identity() const;
  // Empty for a module that has none, or is of a kind that cannot have one.
  DebugLink debug_link() const;
  // 0 except for a PE file.
  std::uint64_t preferred_base() const { return kind() == ModuleKind::Pe ? pe().preferred_base : 0; }

  bool operator==(const Module&) const = default;
};

// Whether two binaries have the same code at the same addresses. A PE file's timestamp and size play no part, because
// stripping it changes them.
bool is_same_build(const Module& left, const Module& right);

// Whether a path of either system lies where the operating system and its packages keep their binaries.
// Other binaries live there too: see module_owner.h.
bool is_in_system_folder(std::string_view path);

}  // namespace prof
