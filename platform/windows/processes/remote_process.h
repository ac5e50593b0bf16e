#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/profile.h"
#include "core/record/remote_memory.h"
#include "platform/windows/win32.h"

namespace prof::platform {

struct LoadedImage {
  std::uint64_t base = 0;
  std::uint32_t size = 0;
  std::string signature;  // see image_signature()
  std::string path;
  std::uint64_t entry = 0;  // the address of its entry in the loader's list

  // What RemoteProcess::last_image_mark is while this one is the last.
  std::string mark() const;
  bool operator==(const LoadedImage&) const = default;
};

// When it was started, in units of 100 ns. 0 if the handle does not allow asking.
std::uint64_t process_birth(HANDLE process);

// Another process, read without stopping it. It may change or end at any moment, which is no error here.
class RemoteProcess {
 public:
  // Throws Error, with the reason and the next step, if it cannot be opened or is of another kind. For its first
  // moments that cannot always be told, and the error's kind is then StillStarting.
  explicit RemoteProcess(Pid pid, DWORD more_access = 0);

  Pid pid() const { return pid_; }
  HANDLE handle() const { return handle_.get(); }
  // Whether it runs under WOW64. Its modules, and the structures below, are then those of its 32-bit side.
  bool is_32_bit() const { return is_32_bit_; }
  std::size_t word_size() const { return is_32_bit_ ? sizeof(std::uint32_t) : sizeof(std::uint64_t); }
  bool has_ended() const { return handle_.is_signalled(); }
  std::string program_path() const;
  std::string command_line() const;
  std::uint64_t birth() const { return process_birth(handle()); }

  bool read(std::uint64_t address, void* bytes, std::size_t size) const;
  template <class Value>
  std::optional<Value> read(std::uint64_t address) const {
    Value value;
    return read(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }

  // It keeps what it has read, and must not outlive this.
  RemoteMemory memory() const {
    return RemoteMemory(
        [this](std::uint64_t address, std::span<char> bytes) { return read(address, bytes.data(), bytes.size()); });
  }
  std::optional<std::uint64_t> read_pointer(std::uint64_t address) const;
  // Of a UNICODE_STRING; empty if it cannot be read.
  std::string read_text(std::uint64_t address) const;

  // The loader's list, the program first. Nothing if it has not been made yet, or changed while it was read.
  std::optional<std::vector<LoadedImage>> images();
  // Changes whenever a module is loaded, as that goes to the end of the list. It takes four reads. Once
  // images() has succeeded, any thread may call it.
  std::string last_image_mark();

  std::vector<Handle> open_threads(DWORD access) const;

 private:
  struct LoaderEntry {
    std::uint64_t next = 0;
    std::uint64_t previous = 0;
    std::uint64_t base = 0;
    std::uint32_t size = 0;
    std::uint64_t path = 0;
    std::uint16_t path_bytes = 0;
  };

  template <class Pointer>
  std::optional<LoaderEntry> entry_as(std::uint64_t address) const;
  std::optional<LoaderEntry> entry_at(std::uint64_t address) const;
  std::uint64_t list_head();
  LoadedImage image_of(std::uint64_t address, const LoaderEntry& entry) const;
  std::string signature_at(std::uint64_t image_base) const;
  std::string text_at(std::uint64_t address, std::size_t bytes) const;

  Pid pid_;
  Handle handle_;
  bool is_32_bit_ = false;
  std::uint64_t peb_ = 0;
  std::uint64_t list_head_ = 0;
};

}  // namespace prof::platform
