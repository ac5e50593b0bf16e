#include "platform/windows/processes/remote_process.h"

#include <fmt/core.h>
#include <winternl.h>

#include <array>
#include <cstddef>

#include "core/base/error.h"
#include "platform/windows/processes/image_signature.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {

struct RemoteString {
  std::uint16_t bytes;
  std::uint16_t room;
  std::uint64_t address;
};

// The start of LDR_DATA_TABLE_ENTRY, which has had this layout in every 64-bit Windows.
struct LoaderEntry {
  std::uint64_t next;
  std::uint64_t previous;
  std::array<std::uint64_t, 4> other_lists;
  std::uint64_t base;
  std::uint64_t entry_point;
  std::uint32_t size;
  RemoteString path;
};

namespace {

constexpr std::uint64_t load_order_list = 0x10;  // in PEB_LDR_DATA

bool is_protected(Pid pid) {
  const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, number(pid)));
  constexpr auto protection_class = static_cast<PROCESSINFOCLASS>(61);  // ProcessProtectionInformation
  std::uint8_t level = 0;
  return process && NtQueryInformationProcess(process.get(), protection_class, &level, sizeof level, nullptr) >= 0 &&
         level != 0;
}

Error open_error(Pid pid, DWORD reason) {
  if (reason == ERROR_INVALID_PARAMETER)
    return Error(fmt::format("no such process: {}", number(pid)), "it may have ended; `prof ps` lists those that run",
                 ErrorKind::NoSuchProcess);
  if (is_protected(pid)) {
    return Error(fmt::format("process {} is a protected process", number(pid)),
                 "Windows lets no profiler open one, even when elevated: load the DLL in another host");
  }
  return Error(
      fmt::format("cannot attach to process {}: {}", number(pid), error_text(reason)),
      enable_debug_privilege()
          ? "prof is elevated already, so security software or the process itself denies this"
          : "it is elevated, a service, or another user's: run prof from an elevated prompt (Run as administrator)");
}

// Wine lists a process before that has said what machine it is for and where its PEB is. One that ends first never
// does.
Error unready_error(Pid pid, const Handle& process) {
  if (process.is_signalled()) return open_error(pid, ERROR_INVALID_PARAMETER);
  return Error(fmt::format("process {} cannot be read yet", number(pid)),
               "if it is still starting, try again in a moment", ErrorKind::StillStarting);
}

void check_machine(Pid pid, const Handle& process) {
  static const auto ask_machines =
      find_function<BOOL WINAPI(HANDLE, USHORT*, USHORT*)>(L"kernel32.dll", "IsWow64Process2");
  BOOL is_wow64 = FALSE;
  IsWow64Process(process.get(), &is_wow64);
  USHORT emulated = IMAGE_FILE_MACHINE_UNKNOWN;  // unless it runs under WOW64
  USHORT native = IMAGE_FILE_MACHINE_AMD64;
  const bool has_machines = ask_machines && ask_machines(process.get(), &emulated, &native);  // since Windows 10 1709

  if (native == IMAGE_FILE_MACHINE_AMD64 && emulated == IMAGE_FILE_MACHINE_UNKNOWN) {
    if (!is_wow64) return;
    // Wine's IsWow64Process is true of any process that is not yet known to be 64-bit.
    if (has_machines) throw unready_error(pid, process);
  }
  throw Error(fmt::format("process {} is {}, which is not supported", number(pid),
                          native == IMAGE_FILE_MACHINE_AMD64 ? "32-bit" : "on ARM"),
              "prof profiles x86-64 programs on x86-64 Windows: use a 64-bit host and DLL");
}

}  // namespace

RemoteProcess::RemoteProcess(Pid pid, DWORD more_access)
    : pid_(pid),
      handle_(
          OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE | more_access, FALSE, number(pid))) {
  if (!handle_) throw open_error(pid, GetLastError());
  // Windows ignores the low two bits of an ID.
  if (GetProcessId(handle()) != number(pid)) throw open_error(pid, ERROR_INVALID_PARAMETER);
  check_machine(pid, handle_);
  PROCESS_BASIC_INFORMATION basics{};
  NtQueryInformationProcess(handle(), ProcessBasicInformation, &basics, sizeof basics, nullptr);
  peb_ = reinterpret_cast<std::uint64_t>(basics.PebBaseAddress);
  if (peb_ == 0) throw unready_error(pid, handle_);
}

std::string RemoteProcess::program_path() const {
  std::wstring path(longest_path, L'\0');
  auto size = static_cast<DWORD>(path.size());
  return QueryFullProcessImageNameW(handle(), 0, path.data(), &size) ? narrow({path.data(), size}) : "";
}

std::string RemoteProcess::command_line() const {
  const auto parameters = read<std::uint64_t>(peb_ + offsetof(PEB, ProcessParameters));
  return read_text(parameters.value_or(0) + offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine));
}

std::string RemoteProcess::read_text(std::uint64_t address) const {
  const auto text = read<RemoteString>(address);
  return text ? text_at(text->address, text->bytes) : "";
}

std::uint64_t RemoteProcess::birth() const {
  std::array<FILETIME, 4> times{};
  GetProcessTimes(handle(), &times[0], &times[1], &times[2], &times[3]);
  return ticks_of(times[0]);
}

bool RemoteProcess::read(std::uint64_t address, void* bytes, std::size_t size) const {
  return ReadProcessMemory(handle(), reinterpret_cast<const void*>(address), bytes, size, nullptr) != 0;
}

std::string RemoteProcess::text_at(std::uint64_t address, std::size_t bytes) const {
  std::wstring text(bytes / 2, L'\0');
  return read(address, text.data(), 2 * text.size()) ? narrow(text) : "";
}

std::uint64_t RemoteProcess::list_head() {
  if (list_head_ != 0) return list_head_;
  const std::uint64_t loader = read<std::uint64_t>(peb_ + offsetof(PEB, Ldr)).value_or(0);
  return list_head_ = loader == 0 ? 0 : loader + load_order_list;
}

std::string RemoteProcess::signature_at(std::uint64_t image_base) const {
  return image_signature(read<ImageHeaders>(image_base).value_or(ImageHeaders{}));
}

LoadedImage RemoteProcess::image_of(std::uint64_t address, const LoaderEntry& entry) const {
  return {entry.base, entry.size, signature_at(entry.base), text_at(entry.path.address, entry.path.bytes), address};
}

// A DLL that takes another's place often gets the same address for its entry too.
std::string LoadedImage::mark() const { return fmt::format("{} {} {} {} {}", entry, base, size, signature, path); }

std::optional<std::vector<LoadedImage>> RemoteProcess::images() {
  constexpr std::size_t most = 1 << 14;  // ends the walk of a damaged list
  const std::uint64_t head = list_head();
  std::vector<LoadedImage> images;
  std::uint64_t previous = head;
  for (std::uint64_t at = head == 0 ? 0 : read<std::uint64_t>(head).value_or(0); at != head || head == 0;) {
    const std::optional<LoaderEntry> entry = at == 0 ? std::nullopt : read<LoaderEntry>(at);
    if (!entry || entry->previous != previous || images.size() == most) return std::nullopt;
    images.push_back(image_of(at, *entry));
    previous = std::exchange(at, entry->next);
  }
  return images;
}

std::string RemoteProcess::last_image_mark() {
  const std::uint64_t last = list_head() == 0 ? 0 : read<std::uint64_t>(list_head() + sizeof last).value_or(0);
  const std::optional<LoaderEntry> entry = last == 0 ? std::nullopt : read<LoaderEntry>(last);
  return entry ? image_of(last, *entry).mark() : "";
}

std::vector<Handle> RemoteProcess::open_threads(DWORD access) const {
  // The documented snapshot lists every thread of the machine, which is too slow to do many times a second.
  static const auto next_thread =
      find_function<LONG NTAPI(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE*)>(L"ntdll.dll", "NtGetNextThread");
  std::vector<Handle> threads;
  for (HANDLE next = nullptr;
       next_thread(handle(), threads.empty() ? nullptr : threads.back().get(), access, 0, 0, &next) >= 0;)
    threads.emplace_back(next);
  return threads;
}

}  // namespace prof::platform
