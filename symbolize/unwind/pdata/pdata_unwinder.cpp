#include "symbolize/unwind/pdata/pdata_unwinder.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "symbolize/code/encoding.h"
#include "symbolize/unwind/pdata/code_patterns.h"
#include "symbolize/unwind/pdata/frame_cursor.h"

namespace prof {
namespace {

// Threads and fibers start in these, with a return address of zero. Elsewhere a zero means a wrong step.
bool starts_threads(const Module& module) {
  constexpr std::array names{"ntdll.dll", "kernel32.dll", "kernelbase.dll"};
  return std::ranges::any_of(names, [&](llvm::StringRef name) { return name.equals_insensitive(module.name()); });
}

// Whether code at the address expects nothing on the stack but a return address. The parts of a split function do
// not: MSVC chains their entries, and GCC gives a .cold part a prolog that is done at its first byte.
bool is_function_start(const FunctionTable& table, std::uint64_t address) {
  const FunctionEntry* entry = table.find(address);
  if (!entry) return true;
  if (entry->begin != address) return false;
  const UnwindChain chain = table.chain_of(*entry);
  const auto is_done_at_once = [](const PrologStep& step) { return step.done_at == 0; };
  return chain.links.size() == 1 && std::ranges::none_of(chain.links.front().steps, is_done_at_once);
}

bool is_in_listed_epilog(const UnwindInfo& info, std::uint64_t distance_from_end) {
  return std::ranges::any_of(info.epilogs,
                             [&](std::uint32_t begin) { return begin - distance_from_end < info.epilog_size; });
}

// The pops that remain, if the address is in an epilog that has freed its frame.
std::optional<std::vector<Register>> rest_of_epilog(const FunctionTable& table, const FunctionEntry& entry,
                                                    const UnwindInfo& info, std::uint64_t address) {
  std::optional<EpilogTail> tail = match_epilog_tail(table.code_at(address), address);
  if (!tail) return std::nullopt;
  const bool leaves = tail->exit == EpilogTail::Exit::Leaves || is_in_listed_epilog(info, entry.end - address) ||
                      (tail->exit == EpilogTail::Exit::DirectJump && is_function_start(table, tail->target));
  return leaves ? std::optional(std::move(tail->pops)) : std::nullopt;
}

// Moves the cursor to the frame's caller, and notes the frame's function if it has an entry.
bool step_out(const FunctionTable& table, FrameCursor& cursor, UnwoundFrame& frame) {
  const std::uint64_t address = frame.address;
  const FunctionEntry* entry = table.find(address - (frame.is_return_address ? 1 : 0));
  if (!entry) {
    const std::string_view code = table.code_at(address);
    const bool is_leaf = !frame.is_return_address && !code.empty();
    return is_leaf && cursor.pop_and_return(pushed_by_stack_probe(table.code_before(address), code));
  }
  try {
    const UnwindChain chain = table.chain_of(*entry);
    frame.function_start = chain.function_start;
    const auto pops =
        frame.is_return_address ? std::nullopt : rest_of_epilog(table, *entry, chain.links.front(), address);
    return pops ? cursor.pop_and_return(*pops) : cursor.undo_prologs(chain, address - entry->begin);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

StackEnd PdataUnwinder::unwind(const AddressSpace& space, const ThreadSnapshot& thread,
                               std::vector<UnwoundFrame>& frames) {
  FrameCursor cursor(thread);
  for (std::size_t depth = 0; depth < max_stack_depth; ++depth) {
    const Mapping* mapping = space.find(cursor.rip());
    if (!mapping && cursor.is_at_return_address()) break;
    UnwoundFrame& frame = frames.emplace_back(UnwoundFrame{
        .address = cursor.rip(), .is_return_address = cursor.is_at_return_address(), .stack_pointer = cursor.rsp()});
    if (!mapping || !mapping->source) break;
    frame.source = mapping->source.get();
    frame.address = cursor.rip() - mapping->start + mapping->file_offset;

    const LoadedModule& module = load(*mapping->source);
    const std::uint64_t callee_rsp = cursor.rsp();
    if (!module.table || !step_out(*module.table, cursor, frame) || cursor.rsp() <= callee_rsp) break;
    // Code with no entry was only taken for a leaf: it may be hand-written, and have moved rsp.
    if (!frame.function_start && !can_be_return_address(space, cursor.rip())) break;
    if (cursor.rip() == 0) return starts_threads(module.description) ? StackEnd::Root : StackEnd::Truncated;
  }
  return StackEnd::Truncated;
}

bool PdataUnwinder::can_be_return_address(const AddressSpace& space, std::uint64_t address) {
  const Mapping* mapping = space.find(address);
  if (!mapping || !mapping->source) return false;
  const std::optional<FunctionTable>& table = load(*mapping->source).table;
  return table && ends_with_call(table->code_before(address - mapping->start + mapping->file_offset));
}

const PdataUnwinder::LoadedModule& PdataUnwinder::load(ModuleSource& source) {
  const auto [slot, is_new] = modules_.try_emplace(&source);
  LoadedModule& module = slot->second;
  if (!is_new) return module;
  try {
    const PeImage image(source.readable_path());
    module.description = image.describe();
    module.table.emplace(image);
  } catch (const Error&) {
    module.description.origin = PeOrigin{};  // with no identity, which the search for its names reports
  }
  module.description.path = source.path();
  return module;
}

}  // namespace prof
