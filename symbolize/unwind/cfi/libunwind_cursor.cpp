#include "symbolize/unwind/cfi/libunwind_cursor.h"

#include <libunwind.h>

#include <array>
#include <cstring>

// libunwind exports this for its own ptrace and core-dump readers, but has no header for it.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int,
                                                  void*);

namespace prof {

struct LibunwindCursor::State {
  CfiModules& modules;
  const AddressSpace& space;
  const ThreadSnapshot& thread;
  std::unique_ptr<unw_addr_space, decltype(&unw_destroy_addr_space)> accessors{nullptr, &unw_destroy_addr_space};
  unw_cursor_t cursor{};
  std::size_t depth = 0;
  bool has_ended = false;

  // Only code is in the address space, so tables are read from the module of the frame in hand.
  CfiModule* module = nullptr;
  std::uint64_t bias = 0;

  static int find_procedure(unw_addr_space_t accessors, unw_word_t rip, unw_proc_info_t* info, int needs_cfi,
                            void* self) {
    State& state = *static_cast<State*>(self);
    const Mapping* mapping = state.space.find(rip);
    // It only redoes frames that the walk has reached, and so opened the modules of.
    state.module = mapping ? state.modules.find(mapping->source.get()) : nullptr;
    if (!state.module) return -UNW_ENOINFO;
    state.bias = state.module->bias(*mapping);
    const std::optional<SearchTable>& table = state.module->search_table();
    if (!table) return -UNW_ENOINFO;

    unw_dyn_info_t description{};
    description.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    description.start_ip = mapping->start;
    description.end_ip = mapping->end;
    description.u.rti.segbase = table->header_address + state.bias;
    description.u.rti.table_data = table->address + state.bias;
    description.u.rti.table_len = table->entries;  // in words, and an entry is one
    return UNW_OBJ(dwarf_search_unwind_table)(accessors, rip, &description, info, needs_cfi, self);
  }

  static int read_memory(unw_addr_space_t /*accessors*/, unw_word_t address, unw_word_t* value, int writes,
                         void* self) {
    const State& state = *static_cast<State*>(self);
    if (writes) return -UNW_EINVAL;
    if (const std::optional<std::uint64_t> word = state.thread.read(address)) {
      *value = *word;
      return 0;
    }
    const std::string bytes = state.module ? state.module->read(address - state.bias, sizeof *value) : "";
    *value = 0;
    std::memcpy(value, bytes.data(), bytes.size());
    return bytes.empty() ? -UNW_EINVAL : 0;
  }

  static int read_register(unw_addr_space_t /*accessors*/, unw_regnum_t number, unw_word_t* value, int writes,
                           void* self) {
    using enum Register;
    constexpr std::array names{Rax, Rdx, Rcx, Rbx, Rsi, Rdi, Rbp, Rsp, R8, R9, R10, R11, R12, R13, R14, R15, Rip};
    if (writes || static_cast<std::size_t>(number) >= names.size()) return -UNW_EBADREG;
    const ThreadSnapshot& thread = static_cast<State*>(self)->thread;
    if (!thread.knows_all_registers && names[number] != Rip && names[number] != Rsp) return -UNW_EBADREG;
    *value = thread.registers[names[number]];
    return 0;
  }

  std::optional<std::uint64_t> value_of(unw_regnum_t number) {
    unw_word_t value = 0;
    return unw_get_reg(&cursor, number, &value) == 0 ? std::optional(value) : std::nullopt;
  }
};

LibunwindCursor::LibunwindCursor(CfiModules& modules, const AddressSpace& space, const ThreadSnapshot& thread)
    : state_(std::make_unique<State>(modules, space, thread)) {
  unw_accessors_t accessors{};
  accessors.find_proc_info = State::find_procedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int { return -UNW_ENOINFO; };
  accessors.access_mem = State::read_memory;
  accessors.access_reg = State::read_register;
  state_->accessors.reset(unw_create_addr_space(&accessors, 0));
  state_->has_ended =
      !state_->accessors || unw_init_remote(&state_->cursor, state_->accessors.get(), state_.get()) != 0;
}

LibunwindCursor::~LibunwindCursor() = default;

std::optional<FrameRegisters> LibunwindCursor::frame_at(std::size_t depth) {
  for (; !state_->has_ended && state_->depth < depth; ++state_->depth) {
    state_->has_ended = unw_step(&state_->cursor) <= 0;
  }
  if (state_->has_ended) return std::nullopt;
  const std::optional<std::uint64_t> rip = state_->value_of(UNW_X86_64_RIP);
  const std::optional<std::uint64_t> rsp = state_->value_of(UNW_X86_64_RSP);
  if (!rip || !rsp) return std::nullopt;
  return FrameRegisters{*rip, *rsp, state_->value_of(UNW_X86_64_RBP), depth > 0};
}

}  // namespace prof
