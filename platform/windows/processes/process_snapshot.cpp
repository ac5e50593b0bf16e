#include "platform/windows/processes/process_snapshot.h"

#include <windows.h>

#include <winternl.h>

#include "platform/windows/win32.h"

namespace prof::platform {

std::vector<SnapshotEntry> take_process_snapshot() {
  constexpr auto length_mismatch = static_cast<NTSTATUS>(0xc0000004);  // STATUS_INFO_LENGTH_MISMATCH
  std::vector<std::uint64_t> buffer;
  NTSTATUS status = length_mismatch;
  for (ULONG bytes = 128 << 10; status == length_mismatch;) {
    buffer.resize(2 * std::size_t{bytes} / sizeof(std::uint64_t));  // there may be more by the next try
    status = NtQuerySystemInformation(SystemProcessInformation, buffer.data(),
                                      static_cast<ULONG>(buffer.size() * sizeof(std::uint64_t)), &bytes);
  }
  std::vector<SnapshotEntry> entries;
  if (status < 0) return entries;

  const auto pid_of = [](HANDLE id) { return static_cast<Pid>(reinterpret_cast<std::uintptr_t>(id)); };
  const auto time_of = [](LARGE_INTEGER time) { return Nanoseconds(100 * time.QuadPart); };
  for (const char* at = reinterpret_cast<const char*>(buffer.data());;) {
    const auto& process = *reinterpret_cast<const SYSTEM_PROCESS_INFORMATION*>(at);
    entries.push_back({pid_of(process.UniqueProcessId),
                       pid_of(process.InheritedFromUniqueProcessId),
                       static_cast<std::uint64_t>(process.CreateTime.QuadPart),
                       narrow({process.ImageName.Buffer, process.ImageName.Length / sizeof(wchar_t)}),
                       {time_of(process.UserTime), time_of(process.KernelTime)}});
    if (process.NextEntryOffset == 0) return entries;
    at += process.NextEntryOffset;
  }
}

}  // namespace prof::platform
