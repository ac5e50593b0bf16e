#include "platform/windows/processes/remote_process.h"

#include <fmt/core.h>
#include <winternl.h>

#include <array>
#include <cstddef>

#include "core/base/error.h"
#include "core/record/wow64.h"
#include "platform/windows/processes/image_signature.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

template <class Pointer>
struct RemoteString {
  std::uint16_t bytes;
  std::uint16_t room;
  Pointer address;
};

// The start of LDR_DATA_TABLE_ENTRY, which has had this layout in every Windows.
template <class Pointer>
struct RemoteEntry {
  Pointer next;
  Pointer previous;
  std::array<Pointer, 4> other_lists;
  Pointer base;
  Pointer entry_point;
  std::uint32_t size;
  RemoteString<Pointer> path;
};

struct PebOffsets {
  std::uint64_t loader;
  std::uint64_t load_order_list;  // in PEB_LDR_DATA
  std::uint64_t parameters;
  std::uint64_t command_line;  // in RTL_USER_PROCESS_PARAMETERS
};
constexpr PebOffsets offsets_of_64_bit{offsetof(PEB, Ldr), 0x10, offsetof(PEB, ProcessParameters),
                                       offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine)};
constexpr PebOffsets offsets_of_32_bit{0xc, 0xc, 0x10, 0x40};

const PebOffsets& offsets_in(const RemoteProcess& process) {
  return process.is_32_bit() ? offsets_of_32_bit : offsets_of_64_bit;
}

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

bool runs_under_wow64(Pid pid, const Handle& process) {
  static const auto ask_machines =
      find_function<BOOL WINAPI(HANDLE, USHORT*, USHORT*)>(L"kernel32.dll", "IsWow64Process2");
  BOOL is_wow64 = FALSE;
  IsWow64Process(process.get(), &is_wow64);
  USHORT emulated = IMAGE_FILE_MACHINE_UNKNOWN;  // unless it runs under WOW64
  USHORT native = IMAGE_FILE_MACHINE_AMD64;
  const bool has_machines = ask_machines && ask_machines(process.get(), &emulated, &native);  // since Windows 10 1709

  if (native != IMAGE_FILE_MACHINE_AMD64)
    throw Error(fmt::format("process {} runs on Windows for ARM64, and prof profiles only on x86-64", number(pid)));
  // Wine's IsWow64Process is true of any process that is not yet known to be 64-bit.
  if (is_wow64 && has_machines && emulated == IMAGE_FILE_MACHINE_UNKNOWN) throw unready_error(pid, process);
  return is_wow64 != FALSE;
}

// Wine says only that there is one, which is in the page after the 64-bit PEB.
std::uint64_t peb_of_32_bit(const Handle& process, std::uint64_t peb) {
  constexpr std::uint64_t page_size = 4096;
  ULONG_PTR address = 0;
  NtQueryInformationProcess(process.get(), ProcessWow64Information, &address, sizeof address, nullptr);
  return address >= page_size ? address : peb + page_size;
}

std::string windows_folder() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemWindowsDirectoryW(folder.data(), MAX_PATH));
  return narrow(folder);
}

}  // namespace

RemoteProcess::RemoteProcess(Pid pid, DWORD more_access)
    : pid_(pid),
      handle_(
          OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE | more_access, FALSE, number(pid))) {
  if (!handle_) throw open_error(pid, GetLastError());
  // Windows ignores the low two bits of an ID.
  if (GetProcessId(handle()) != number(pid)) throw open_error(pid, ERROR_INVALID_PARAMETER);
  is_32_bit_ = runs_under_wow64(pid, handle_);
  PROCESS_BASIC_INFORMATION basics{};
  NtQueryInformationProcess(handle(), ProcessBasicInformation, &basics, sizeof basics, nullptr);
  peb_ = reinterpret_cast<std::uint64_t>(basics.PebBaseAddress);
  if (peb_ == 0) throw unready_error(pid, handle_);
  if (is_32_bit_) peb_ = peb_of_32_bit(handle_, peb_);
}

std::string RemoteProcess::program_path() const {
  std::wstring path(longest_path, L'\0');
  auto size = static_cast<DWORD>(path.size());
  return QueryFullProcessImageNameW(handle(), 0, path.data(), &size) ? narrow({path.data(), size}) : "";
}

std::string RemoteProcess::command_line() const {
  const auto parameters = read_pointer(peb_ + offsets_in(*this).parameters);
  return read_text(parameters.value_or(0) + offsets_in(*this).command_line);
}

std::optional<std::uint64_t> RemoteProcess::read_pointer(std::uint64_t address) const {
  std::uint64_t value = 0;
  return read(address, &value, word_size()) ? std::optional(value) : std::nullopt;
}

std::string RemoteProcess::read_text(std::uint64_t address) const {
  const auto text_of = [&](const auto& text) { return text ? text_at(text->address, text->bytes) : ""; };
  return is_32_bit_ ? text_of(read<RemoteString<std::uint32_t>>(address))
                    : text_of(read<RemoteString<std::uint64_t>>(address));
}

std::uint64_t process_birth(HANDLE process) {
  std::array<FILETIME, 4> times{};
  GetProcessTimes(process, &times[0], &times[1], &times[2], &times[3]);
  return ticks_of(times[0]);
}

bool RemoteProcess::read(std::uint64_t address, void* bytes, std::size_t size) const {
  return ReadProcessMemory(handle(), reinterpret_cast<const void*>(address), bytes, size, nullptr) != 0;
}

std::string RemoteProcess::text_at(std::uint64_t address, std::size_t bytes) const {
  std::wstring text(bytes / 2, L'\0');
  return read(address, text.data(), 2 * text.size()) ? narrow(text) : "";
}

template <class Pointer>
std::optional<RemoteProcess::LoaderEntry> RemoteProcess::entry_as(std::uint64_t address) const {
  const auto entry = read<RemoteEntry<Pointer>>(address);
  if (!entry) return std::nullopt;
  return LoaderEntry{entry->next, entry->previous, entry->base, entry->size, entry->path.address, entry->path.bytes};
}

std::optional<RemoteProcess::LoaderEntry> RemoteProcess::entry_at(std::uint64_t address) const {
  if (address == 0) return std::nullopt;
  return is_32_bit_ ? entry_as<std::uint32_t>(address) : entry_as<std::uint64_t>(address);
}

std::uint64_t RemoteProcess::list_head() {
  if (list_head_ != 0) return list_head_;
  const std::uint64_t loader = read_pointer(peb_ + offsets_in(*this).loader).value_or(0);
  return list_head_ = loader == 0 ? 0 : loader + offsets_in(*this).load_order_list;
}

std::string RemoteProcess::signature_at(std::uint64_t image_base) const {
  return image_signature(read<ImageHeaders>(image_base).value_or(ImageHeaders{}));
}

LoadedImage RemoteProcess::image_of(std::uint64_t address, const LoaderEntry& entry) const {
  static const std::string windows = windows_folder();
  const std::string path = text_at(entry.path, entry.path_bytes);
  return {entry.base, entry.size, signature_at(entry.base), is_32_bit_ ? unredirected_path(path, windows) : path,
          address};
}

// A DLL that takes another's place often gets the same address for its entry too.
std::string LoadedImage::mark() const { return fmt::format("{} {} {} {} {}", entry, base, size, signature, path); }

std::optional<std::vector<LoadedImage>> RemoteProcess::images() {
  constexpr std::size_t most = 1 << 14;  // ends the walk of a damaged list
  const std::uint64_t head = list_head();
  std::vector<LoadedImage> images;
  std::uint64_t previous = head;
  for (std::uint64_t at = head == 0 ? 0 : read_pointer(head).value_or(0); at != head || head == 0;) {
    const std::optional<LoaderEntry> entry = entry_at(at);
    if (!entry || entry->previous != previous || images.size() == most) return std::nullopt;
    images.push_back(image_of(at, *entry));
    previous = std::exchange(at, entry->next);
  }
  return images;
}

std::string RemoteProcess::last_image_mark() {
  const std::uint64_t last = list_head() == 0 ? 0 : read_pointer(list_head() + word_size()).value_or(0);
  const std::optional<LoaderEntry> entry = entry_at(last);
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
