#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/profile/interner.h"
#include "core/record/event.h"
#include "core/record/unwinder.h"

namespace prof {

// The code that a recording has been told of, and the unwinder that reads it. Each source enters the profile as a
// module when it is first on a stack, and is then held for its names. The others are let go once they are unmapped.
class SourceTable {
 public:
  SourceTable(Interner& interner, std::unique_ptr<Unwinder> unwinder)
      : interner_(interner), unwinder_(std::move(unwinder)) {}

  Unwinder& unwinder() { return *unwinder_; }

  void add(const std::shared_ptr<ModuleSource>& source) { sources_.try_emplace(source.get(), KnownSource{source}); }
  void add(const KernelCodeFound& code) { kernel_code_.push_back({code}); }
  // Null stands for code in no file.
  ModuleId module_of(ModuleSource* source);
  ModuleId kernel_module_at(std::uint64_t address);

  // To be called now and then. It takes a source for unmapped when nothing else owns it.
  void release_unmapped(Nanoseconds time);

  // Once sampling has ended, in this order. The first may wait for runtimes to list their code. The second gives
  // caveats.
  void end_jit_requests();
  std::vector<std::string> name_jit_code(Profile& profile, TimePoint start, JitNaming naming);

  // Of each sampled module, for as long as this object lives.
  std::map<ModuleId, HeldFiles> held_files() const;

 private:
  struct KnownSource {
    std::shared_ptr<ModuleSource> owner;
    std::optional<ModuleId> module;  // once it has been on a stack
    std::optional<Nanoseconds> unmapped_since;
  };
  struct KernelCode {
    KernelCodeFound found;
    std::optional<ModuleId> module;  // likewise
  };

  Interner& interner_;
  std::unordered_map<ModuleSource*, KnownSource> sources_;  // declared first, as they must outlive the unwinder
  std::unique_ptr<Unwinder> unwinder_;
  std::vector<KernelCode> kernel_code_;  // a later range takes its part out of an earlier one
};

}  // namespace prof
