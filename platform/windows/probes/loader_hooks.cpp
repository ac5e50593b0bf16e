#include "platform/windows/probes/loader_hooks.h"

#include <algorithm>

#include "core/base/byte_writer.h"
#include "core/calls/patching/probe_writer.h"
#include "core/calls/patching/stopped_threads.h"
#include "core/calls/patching/stub_linker.h"

namespace prof::platform {
namespace {

using namespace std::string_view_literals;

// The words of an entry in the loader's list of callbacks. The list's head is in ntdll's data, and has only the links.
enum Field : std::uint8_t { Next, Previous, Function, Context, FieldCount };

std::uint64_t read_field(const ProcessMemory& target, std::uint64_t entry, Field field) {
  const std::optional<std::uint64_t> value =
      target.process().read_pointer(entry + field * target.process().word_size());
  if (!value) throw unknown_loader();
  return *value;
}

void write_fields(ProcessMemory& target, std::uint64_t entry, Field first,
                  std::initializer_list<std::uint64_t> values) {
  const std::size_t size = target.process().word_size();
  ByteWriter bytes;
  for (const std::uint64_t value : values) bytes.bytes({reinterpret_cast<const char*>(&value), size});
  if (!target.write(entry + first * size, bytes.data()))
    throw Error("cannot write in the target: " + target.last_failure());
}

// At a function's entry, has a probe push two of its arguments, which are numbered from 0.
void push_arguments(Hook& hook, unsigned first, unsigned second) {
  constexpr std::string_view pushes_of_registers = "\x51\x52";  // push rcx, push rdx
  constexpr std::uint32_t word = sizeof(std::uint32_t);
  std::uint32_t first_argument = stubs::RedZone + word;
  ByteWriter code;
  for (const unsigned argument : {first, second}) {
    if (hook.is_32_bit) {
      code.bytes("\xff\xb4\x24");  // push [esp + disp32]
      code.fixed(first_argument + argument * word);
      first_argument += word;
    } else {
      code.bytes(pushes_of_registers.substr(argument, 1));
    }
  }
  hook.stub += code.data();
}

// It goes on to `next` if there is one. Returns its address.
std::uint64_t add_callback_stub(TargetMemory& target, const Ntdll& ntdll, const stubs::Settings& settings,
                                std::optional<std::uint64_t> next) {
  Hook callback{.is_32_bit = ntdll.is_32_bit};
  add_probe(callback, stubs::LoadedDll, [&] { push_arguments(callback, 1, 0); });
  ByteWriter end;
  if (!next) {
    end.bytes(ntdll.is_32_bit ? "\xc2\x0c\x00"sv : "\xc3"sv);  // ret, which in 32-bit code pops three arguments
  } else if (ntdll.is_32_bit) {
    callback.add_instruction("\xe9", Fixup::Kind::Relative, *next - settings.load_bias);  // jmp rel32
  } else {
    end.bytes("\xff\x25");  // jmp [rip + 0]
    end.fixed(std::uint32_t{0});
    end.fixed(*next);
  }
  callback.stub += end.data();

  const std::span hooks(&callback, 1);
  const std::optional<NearCode> code =
      allocate_near(target, AddressRange::sized(ntdll.base, 1), link_stubs(hooks, settings, 0).bytes.size());
  const LinkedStubs linked = link_stubs(hooks, settings, code ? code->address : 0);
  if (!code || !code->memory->fill(linked.bytes))
    throw Error("cannot add code to the target: " + target.last_failure());
  return linked.addresses.front();
}

stubs::Settings completed(stubs::Settings settings, const Ntdll& ntdll) {
  settings.delay_function = ntdll.delay;
  settings.load_bias = ntdll.base;
  return settings;
}

}  // namespace

LoaderHooks::LoaderHooks(Ntdll ntdll) : ntdll_(std::move(ntdll)) {
  add_creation_hook(ntdll_.create_process, stubs::CreatesProcess);
  add_creation_hook(ntdll_.resume_thread, stubs::ResumesThread);
  std::ranges::sort(creation_hooks_, {}, &Hook::address);
}

void LoaderHooks::add_creation_hook(const Ntdll::SystemCall& call, stubs::Routine routine) {
  if (call.first_bytes.empty()) return;
  Hook hook{.address = call.address - ntdll_.base, .original = call.first_bytes, .is_32_bit = ntdll_.is_32_bit};
  add_probe(hook, routine, [&] { push_arguments(hook, 0, 0); });
  hook.stub += hook.original;
  hook.add_instruction("\xe9", Fixup::Kind::Relative, hook.address + hook.original.size());  // jmp rel32
  creation_hooks_.push_back(std::move(hook));
}

// Either way it takes one write, so the list is whole whenever prof dies.
void LoaderHooks::add_callback(ProcessMemory& target, stubs::Settings settings) const {
  const std::uint64_t head = ntdll_.callback_list;
  const std::uint64_t first = read_field(target, head, Next);
  const bool is_empty = first == head;
  const std::uint64_t stub =
      add_callback_stub(target, ntdll_, completed(settings, ntdll_),
                        is_empty ? std::nullopt : std::optional(read_field(target, first, Function)));
  const std::uint64_t entry = is_empty ? target.allocate_data(FieldCount * target.process().word_size()) : first;

  const StoppedThreads threads = stop_all_threads(target);
  constexpr std::uint64_t longest_function = 512;
  const bool is_changing = threads.is_any_in(AddressRange::sized(ntdll_.register_callback, longest_function));
  if (is_changing || read_field(target, head, Next) != first || read_field(target, first, Previous) != head)
    throw unknown_loader();
  if (is_empty) {
    write_fields(target, entry, Next, {head, head, stub});
    write_fields(target, head, Next, {entry, entry});
  } else {
    write_fields(target, entry, Function, {stub});
  }
}

Stubs LoaderHooks::hook_process_creation(ProcessMemory& target, stubs::Settings settings) const {
  if (creation_hooks_.size() == 2) {
    Stubs stubs(target, creation_hooks_, completed(settings, ntdll_));
    if (std::ranges::all_of(stubs.hook(target, real_time()), &std::string::empty)) return stubs;
  }
  throw Error("security software has hooked the system calls that start its children");
}

}  // namespace prof::platform
