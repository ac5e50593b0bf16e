#include "platform/windows/probes/loader_hooks.h"

#include <algorithm>

#include "core/base/byte_reader.h"
#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/calls/patching/probe_writer.h"
#include "core/calls/patching/stopped_threads.h"
#include "core/calls/patching/stub_linker.h"

namespace prof::platform {
namespace {

// What LdrRegisterDllNotification's cookie points to, in Windows since Vista and in Wine. The list's head is in ntdll's
// data, and has only the links.
struct Links {
  std::uint64_t next = 0;
  std::uint64_t previous = 0;
};
struct Callback {
  Links links;
  std::uint64_t function = 0;
  std::uint64_t context = 0;
};

std::uint64_t in_ntdll(const char* function) {
  return reinterpret_cast<std::uint64_t>(find_function<void()>(L"ntdll.dll", function));
}

std::uint64_t ntdll_base() { return reinterpret_cast<std::uint64_t>(GetModuleHandleW(L"ntdll.dll")); }

Error unknown_loader() { return Error("the loader's list of callbacks is not as prof expects it"); }

void NTAPI ignore_notification(ULONG /*reason*/, const void* /*data*/, void* /*context*/) {}

// The head has no name, but a callback of prof's own leads to it.
std::uint64_t find_callback_list() {
  const auto add = find_function<LONG NTAPI(ULONG, decltype(&ignore_notification), void*, Callback**)>(
      L"ntdll.dll", "LdrRegisterDllNotification");
  const auto remove = find_function<LONG NTAPI(Callback*)>(L"ntdll.dll", "LdrUnregisterDllNotification");
  Callback* own = nullptr;
  if (!add || !remove || add(0, ignore_notification, nullptr, &own) < 0) throw unknown_loader();
  const Callback last = *own;
  remove(own);

  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(reinterpret_cast<void*>(last.links.next), &region, sizeof region);
  if (last.function != reinterpret_cast<std::uint64_t>(&ignore_notification) ||
      reinterpret_cast<std::uint64_t>(region.AllocationBase) != ntdll_base())
    throw unknown_loader();
  return last.links.next;
}

template <class Value>
Value read_value(TargetMemory& target, std::uint64_t address) {
  const std::optional<std::string> bytes = target.read(address, sizeof(Value));
  if (!bytes) throw unknown_loader();
  return ByteReader(*bytes).fixed<Value>();
}

template <class Value>
void write_value(TargetMemory& target, std::uint64_t address, const Value& value) {
  ByteWriter bytes;
  bytes.fixed(value);
  if (!target.write(address, bytes.data())) throw Error("cannot write in the target: " + target.last_failure());
}

// It goes on to `next` if there is one. Returns its address.
std::uint64_t add_callback_stub(TargetMemory& target, const stubs::Settings& settings,
                                std::optional<std::uint64_t> next) {
  Hook callback;
  add_probe(callback, stubs::LoadedDll, [&] { callback.stub += "\x52\x51"; });  // push rdx; push rcx
  ByteWriter end;
  if (next) {
    end.bytes("\xff\x25");  // jmp [rip + 0]
    end.fixed(std::uint32_t{0});
    end.fixed(*next);
  } else {
    end.bytes("\xc3");  // ret
  }
  callback.stub += end.data();

  const std::span hooks(&callback, 1);
  const std::optional<NearCode> code =
      allocate_near(target, AddressRange::sized(ntdll_base(), 1), link_stubs(hooks, settings, 0).bytes.size());
  const LinkedStubs linked = link_stubs(hooks, settings, code ? code->address : 0);
  if (!code || !code->memory->fill(linked.bytes))
    throw Error("cannot add code to the target: " + target.last_failure());
  return linked.addresses.front();
}

stubs::Settings completed(stubs::Settings settings) {
  settings.delay_function = in_ntdll("NtDelayExecution");
  settings.load_bias = ntdll_base();
  return settings;
}

}  // namespace

LoaderHooks::LoaderHooks() : callback_list_(find_callback_list()) {
  add_creation_hook("NtCreateUserProcess", stubs::CreatesProcess);
  add_creation_hook("NtResumeThread", stubs::ResumesThread);
  std::ranges::sort(creation_hooks_, {}, &Hook::address);
}

// Every system call starts with `mov r10, rcx; mov eax, NUMBER`, unless security software has hooked it.
void LoaderHooks::add_creation_hook(const char* function, stubs::Routine routine) {
  constexpr std::size_t size = 8;
  Hook hook{.address = in_ntdll(function) - ntdll_base(),
            .original = std::string(reinterpret_cast<const char*>(in_ntdll(function)), size)};
  if (!hook.original.starts_with("\x4c\x8b\xd1\xb8")) return;
  add_probe(hook, routine, [&] { hook.stub += "\x51\x51"; });  // push rcx, twice
  hook.stub += hook.original;
  hook.add_instruction("\xe9", Fixup::Kind::Relative, hook.address + size);  // jmp rel32
  creation_hooks_.push_back(std::move(hook));
}

// Either way it takes one write, so the list is whole whenever prof dies.
void LoaderHooks::add_callback(ProcessMemory& target, stubs::Settings settings) const {
  const auto head = read_value<Links>(target, callback_list_);
  const bool is_empty = head.next == callback_list_;
  const auto first = is_empty ? Callback{head} : read_value<Callback>(target, head.next);
  const std::uint64_t stub =
      add_callback_stub(target, completed(settings), is_empty ? std::nullopt : std::optional(first.function));
  const std::uint64_t entry = is_empty ? target.allocate_data(sizeof(Callback)) : head.next;

  const StoppedThreads threads = stop_all_threads(target);
  constexpr std::uint64_t longest_function = 512;
  const bool is_changing =
      threads.is_any_in(AddressRange::sized(in_ntdll("LdrRegisterDllNotification"), longest_function));
  if (is_changing || first.links.previous != callback_list_ ||
      read_value<Links>(target, callback_list_).next != head.next)
    throw unknown_loader();
  if (is_empty) {
    write_value(target, entry, Callback{head, stub});
    write_value(target, callback_list_, Links{entry, entry});
  } else {
    write_value(target, entry + offsetof(Callback, function), stub);
  }
}

Stubs LoaderHooks::hook_process_creation(ProcessMemory& target, stubs::Settings settings) const {
  if (creation_hooks_.size() == 2) {
    Stubs stubs(target, creation_hooks_, completed(settings));
    if (std::ranges::all_of(stubs.hook(target, real_time()), &std::string::empty)) return stubs;
  }
  throw Error("security software has hooked the system calls that start its children");
}

}  // namespace prof::platform
