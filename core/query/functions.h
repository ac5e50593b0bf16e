#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/profile/profile.h"
#include "core/query/kernel_entry.h"

namespace prof {

class FunctionLabels;

enum class FunctionId : std::uint32_t {};
enum class PlaceId : std::uint32_t {};

// What a row of a report is about. A function's inlined copies are one Function, and its own code is another.
struct Function {
  std::string name;                // in full; for code without one, a label such as "foo.dll+0x1230"
  std::optional<ModuleId> module;  // nothing for the stand-ins that queries add
  bool is_inlined = false;
  const Symbol* symbol = nullptr;  // null for code without a name
  std::string_view file;           // where it is declared
  std::uint64_t start = 0;

  // Otherwise its name is made from addresses, or is a stand-in's.
  bool is_named() const { return symbol && !symbol->is_label; }
};

// A line in a function.
struct Place {
  FunctionId function{};
  const SourceFile* file = nullptr;
  std::uint32_t line = 0;

  std::string_view path() const { return file ? std::string_view(file->path) : std::string_view(); }
};

// Says which functions and lines each frame of a profile stands for. The profile must outlive it.
class Functions {
 public:
  explicit Functions(const Profile& profile);

  const Profile& profile() const { return profile_; }
  const Function& operator[](FunctionId id) const { return functions_[id]; }
  const Place& operator[](PlaceId id) const { return places_[id]; }
  auto ids() const { return functions_.ids(); }
  auto place_ids() const { return places_.ids(); }
  std::size_t size() const { return functions_.size(); }
  std::size_t place_count() const { return places_.size(); }

  // Outermost first: all but the first are inlined.
  std::span<const PlaceId> places_of(FrameId frame) const;
  FunctionId host_of(FrameId frame) const { return places_[places_of(frame).front()].function; }

  // Stands for the time that has no frame left once excluded modules are hidden.
  PlaceId excluded() const { return excluded_; }
  // Stands for a kind of entry into the kernel, such as one system call.
  struct KernelStandIn {
    KernelEntry::Clue clue{};
    PlaceId place{};
  };
  // What a frame says of that. It must be one of the kernel's.
  const KernelStandIn& kernel_stand_in(FrameId frame) const { return kernel_stand_ins_.at(host_of(frame)); }

  std::string_view module_name(FunctionId id) const;
  // Worked out when they are first asked for.
  const FunctionLabels& labels(bool full_names) const;

 private:
  void add_frame(const Frame& frame);
  void add_kernel_stand_ins();
  FunctionId function_of(ModuleId module, const ModuleSymbols& symbols, SymbolId symbol, bool is_inlined);
  PlaceId place_of(FunctionId function, const SourceFile* file = nullptr, std::uint32_t line = 0);

  const Profile& profile_;
  Table<FunctionId, Function> functions_;
  Table<PlaceId, Place> places_;
  std::vector<PlaceId> frame_places_;
  std::vector<std::size_t> frame_starts_{0};
  PlaceId excluded_{};
  std::map<FunctionId, KernelStandIn> kernel_stand_ins_;
  mutable std::array<std::shared_ptr<const FunctionLabels>, 2> labels_;

  std::map<std::pair<const Symbol*, bool>, FunctionId> named_;
  std::map<std::pair<ModuleId, std::uint64_t>, FunctionId> unnamed_;
  std::map<std::tuple<FunctionId, const SourceFile*, std::uint32_t>, PlaceId> known_places_;
};

}  // namespace prof
