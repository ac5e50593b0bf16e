#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/base/address_range.h"

namespace prof {

// One compiled form of a .NET method, with its funclets.
struct ManagedMethod {
  // IL offsets that stand for no instruction.
  static constexpr std::uint32_t no_mapping = 0xffff'ffff;
  static constexpr std::uint32_t prolog = 0xffff'fffe;
  static constexpr std::uint32_t epilog = 0xffff'fffd;

  AddressRange code;
  std::uint64_t descriptor = 0;  // the address of its MethodDesc
  bool is_cold_part = false;     // `code` is only what was moved out of a precompiled method
  bool is_dynamic = false;       // it has no metadata, and its code may be freed
  std::string name;              // as the runtime spells it
  std::string assembly_path;     // empty for one that was made or loaded in memory
  std::uint32_t assembly_timestamp = 0;
  std::uint32_t token = 0;
};

// A live process's .NET runtime, as its data access library sees it. That library can crash or hang, so only a helper
// process makes one of these.
class ManagedRuntime {
 public:
  virtual ~ManagedRuntime() = default;

  // Nothing for an address in no method.
  virtual std::optional<ManagedMethod> method_at(std::uint64_t address) = 0;
  // The IL offset from each of these addresses on. Empty if they are not known.
  virtual std::map<std::uint64_t, std::uint32_t> il_offsets(const ManagedMethod& method) = 0;
  // Drops what the library has read so far, which makes the next lookups slow.
  virtual void flush() = 0;
};

// What a Windows process may do.
struct ProcessRights {
  std::string user;
  std::uint32_t integrity_level = 0;
  bool is_elevated = false;
  bool is_sandboxed = false;  // it has a restricted token, or is in an AppContainer
  bool is_filtered = false;   // groups or privileges have been taken from its token
};

// The target chooses the data access library, so its code must gain nothing by running in prof. Rights that could not
// be read are taken for fewer.
inline bool has_more_rights(const std::optional<ProcessRights>& own, const std::optional<ProcessRights>& target) {
  return !own || !target || own->user != target->user || own->integrity_level > target->integrity_level ||
         (own->is_elevated && !target->is_elevated) || (target->is_filtered && !own->is_filtered) ||
         target->is_sandboxed;
}

}  // namespace prof
