#include "platform/windows/probes/patches.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/calls/probe_code.h"

namespace prof::platform {
namespace {

constexpr std::size_t stub_room = 96;
constexpr std::size_t counter_room = 64;  // a cache line
constexpr std::uint64_t allocation_unit = 64 << 10;

bool has_shadow_stack(HANDLE process) {
  constexpr auto shadow_stack_policy = static_cast<PROCESS_MITIGATION_POLICY>(15);
  DWORD flags = 0;
  return !is_wine() && GetProcessMitigationPolicy(process, shadow_stack_policy, &flags, sizeof flags) &&
         (flags & 1) != 0;
}

[[noreturn]] void refuse(const char* what) {
  throw Error(fmt::format("cannot {} in the target: {}", what, error_text(GetLastError())),
              "it may forbid dynamic code, or security software may protect it");
}

}  // namespace

Patches::Patches(Pid pid, std::uint64_t base, const ProbePlan& plan, bool may_be_running, Suspender& suspender,
                 EventQueue& events)
    : process_(pid, PROCESS_VM_OPERATION | PROCESS_VM_WRITE),
      base_(base),
      plan_(plan),
      suspender_(suspender),
      jumps_(plan.sites.size()),
      readings_(plan.sites.size()) {
  map_counters();
  std::string stubs(plan.sites.size() * stub_room, '\xcc');
  const std::uint64_t start = allocate_stubs(stubs.size());
  const bool may_fake_calls = !has_shadow_stack(process_.handle());
  for (std::size_t index = 0; index < plan.sites.size(); ++index) {
    const ProbeSite& site = plan.sites[index];
    if (site.fakes_call && !may_fake_calls)
      readings_[index].skip_reason = "it starts with a call, which a shadow stack does not let be moved";
    if (!site.skip_reason.empty() || !readings_[index].skip_reason.empty()) continue;
    stub_of(index, start + index * stub_room).copy(&stubs[index * stub_room], stub_room);
    ByteWriter jump;
    jump.bytes("\xe9");
    jump.fixed(static_cast<std::uint32_t>(start + index * stub_room - (base + site.entry + 5)));
    jumps_[index] = jump.data();
  }
  DWORD earlier = 0;
  if (!WriteProcessMemory(process_.handle(), reinterpret_cast<void*>(start), stubs.data(), stubs.size(), nullptr) ||
      !VirtualProtectEx(process_.handle(), reinterpret_cast<void*>(start), stubs.size(), PAGE_EXECUTE_READ, &earlier)) {
    refuse("make code");
  }
  events.push({{}, CodeMapped{pid, {start, start + stubs.size(), 0, std::make_shared<ProbeCode>()}}});

  for (int attempts_left = 20;; --attempts_left, Sleep(1)) {
    const bool is_done = rewrite(may_be_running, [&](std::string& code, const std::vector<std::uint64_t>& rips) {
      const auto is_busy = [&](const ProbeSite& site) {
        return std::ranges::any_of(
            rips, [&](std::uint64_t rip) { return rip - base - site.entry - 1 < site.original.size() - 1; });
      };
      if (attempts_left > 0 && std::ranges::any_of(plan.sites, [&](const ProbeSite& site) {
            return site.skip_reason.empty() && is_busy(site);
          }))
        return false;
      for (std::size_t index = 0; index < plan.sites.size(); ++index) {
        const ProbeSite& site = plan.sites[index];
        if (jumps_[index].empty()) continue;
        if (code.compare(site.entry - plan.code_start, site.original.size(), site.original) != 0)
          readings_[index].skip_reason = "something else has changed it in memory";
        if (is_busy(site)) readings_[index].skip_reason = "a thread stayed in its first bytes";
        if (!readings_[index].skip_reason.empty()) jumps_[index].clear();
        code.replace(site.entry - plan.code_start, jumps_[index].size(), jumps_[index]);
      }
      return true;
    });
    if (is_done) return;
    if (attempts_left == 0) refuse("patch the module");
  }
}

Patches::~Patches() {
  restore();
  UnmapViewOfFile(counters_);
}

void Patches::map_counters() {
  const auto map_into =
      find_function<LONG NTAPI(HANDLE, HANDLE, void**, ULONG_PTR, SIZE_T, LARGE_INTEGER*, SIZE_T*, int, ULONG, ULONG)>(
          L"ntdll.dll", "NtMapViewOfSection");
  constexpr int not_inherited = 2;
  const Handle section(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0,
                                          static_cast<DWORD>(plan_.sites.size() * counter_room), nullptr));
  counters_ = static_cast<const std::uint64_t*>(MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0));
  void* address = nullptr;
  SIZE_T size = 0;
  if (!counters_ ||
      map_into(section.get(), process_.handle(), &address, 0, 0, nullptr, &size, not_inherited, 0, PAGE_READWRITE) < 0)
    refuse("map counters");
  remote_counters_ = reinterpret_cast<std::uint64_t>(address);
}

// A jump of five bytes reaches 2 GB.
std::uint64_t Patches::allocate_stubs(std::size_t size) const {
  const std::uint64_t step = (size + allocation_unit - 1) / allocation_unit * allocation_unit;
  const std::uint64_t above =
      (base_ + plan_.module.pe().image_size + allocation_unit - 1) / allocation_unit * allocation_unit;
  for (std::uint64_t distance = 0; distance < (1 << 30); distance += std::max(step, distance / 16 / step * step)) {
    for (const std::uint64_t address : {base_ - step - distance, above + distance}) {
      if (address != 0 && VirtualAllocEx(process_.handle(), reinterpret_cast<void*>(address), size,
                                         MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))
        return address;
    }
  }
  refuse("allocate memory near the module");
}

std::string Patches::stub_of(std::size_t site, std::uint64_t address) const {
  ByteWriter counting;
  counting.bytes("\x50\x51\x9f\x0f\x90\xc0\x48\xb9");  // push rax; push rcx; lahf; seto al; mov rcx, counter
  counting.fixed(remote_counters_ + site * counter_room);
  counting.bytes("\xf0\x48\xff\x01\x04\x7f\x9e\x59\x58");  // lock inc [rcx]; add al, 127; sahf; pop rcx; pop rax
  const std::size_t start = counting.data().size();
  std::string stub = counting.data() + plan_.sites[site].moved;
  for (const ProbeSite::Fixup& fixup : plan_.sites[site].fixups) {
    using enum ProbeSite::Fixup::Kind;
    const std::uint64_t target = base_ + fixup.target;
    const auto value = static_cast<std::uint32_t>(fixup.kind == Relative ? target - (address + start + fixup.end)
                                                  : fixup.kind == Low    ? target
                                                                         : target >> 32);
    std::memcpy(&stub[start + fixup.offset], &value, sizeof value);
  }
  return stub;
}

template <class Change>
bool Patches::rewrite(bool stops_threads, const Change& change) {
  std::vector<Handle> threads;
  std::vector<Suspender::Grip> stopped;
  std::vector<std::uint64_t> rips;
  // A thread that has not been stopped yet can start another.
  for (std::size_t known = 1; stops_threads && known != stopped.size();) {
    known = stopped.size();
    for (Handle& thread : process_.open_threads(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION |
                                                THREAD_SET_INFORMATION)) {
      const DWORD tid = GetThreadId(thread.get());
      if (std::ranges::find(stopped, tid, &Suspender::Grip::tid) != stopped.end()) continue;
      Suspender::Grip grip = suspender_.grip(thread.get(), tid);
      if (!suspender_.suspend(grip)) continue;
      CONTEXT state{};
      state.ContextFlags = CONTEXT_CONTROL;
      if (GetThreadContext(thread.get(), &state)) rips.push_back(state.Rip);
      stopped.push_back(std::move(grip));
      threads.push_back(std::move(thread));
    }
  }

  std::string code(plan_.code_end - plan_.code_start, '\0');
  auto* const start = reinterpret_cast<void*>(base_ + plan_.code_start);
  const bool is_changed = process_.read(base_ + plan_.code_start, code.data(), code.size()) && change(code, rips) &&
                          WriteProcessMemory(process_.handle(), start, code.data(), code.size(), nullptr);
  if (is_changed) FlushInstructionCache(process_.handle(), start, code.size());
  std::for_each(stopped.rbegin(), stopped.rend(), [&](const Suspender::Grip& grip) { suspender_.resume(grip); });
  return is_changed;
}

bool Patches::is_in_place() {
  const auto jump = std::ranges::find_if(jumps_, [](const std::string& bytes) { return !bytes.empty(); });
  if (jump == jumps_.end()) return true;
  std::string bytes(jump->size(), '\0');
  return process_.read(base_ + plan_.sites[jump - jumps_.begin()].entry, bytes.data(), bytes.size()) && bytes == *jump;
}

void Patches::restore() {
  if (jumps_.empty()) return;
  if (!process_.has_ended() && is_in_place()) {
    rewrite(true, [&](std::string& code, const std::vector<std::uint64_t>& /*rips*/) {
      bool has_any = false;
      for (std::size_t index = 0; index < jumps_.size(); ++index) {
        const std::size_t offset = plan_.sites[index].entry - plan_.code_start;
        if (jumps_[index].empty() || code.compare(offset, jumps_[index].size(), jumps_[index]) != 0) continue;
        code.replace(offset, jumps_[index].size(), plan_.sites[index].original, 0, jumps_[index].size());
        has_any = true;
      }
      return has_any;
    });
  }
  jumps_.clear();
}

std::vector<SiteReading> Patches::take() {
  restore();
  for (std::size_t index = 0; index < readings_.size(); ++index)
    readings_[index].calls = counters_[index * counter_room / sizeof *counters_];
  return readings_;
}

}  // namespace prof::platform
