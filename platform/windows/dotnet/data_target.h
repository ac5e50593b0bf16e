#pragma once

#include <unknwn.h>

#include <cstdint>
#include <cstring>

#include "core/record/remote_memory.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// ICLRDataTarget, through which the data access library reads a process. It can do nothing else to it.
// The virtual functions are in the interface's order, with the destructor after them. It counts no references.
class DataTarget {
 public:
  DataTarget(const RemoteProcess& process, std::uint64_t runtime_base)
      : process_(process), runtime_base_(runtime_base), memory_(fresh_memory()) {}

  // The library makes many small reads, so pages are kept until this is called.
  void forget_pages() { memory_ = fresh_memory(); }
  // Until the next call, the library sees that word as so much greater. The process is not changed.
  void add_to_word(std::uint64_t address, std::uint64_t amount) { addition_ = {address, amount}; }

  virtual HRESULT WINAPI query_interface(REFIID wanted, void** result) {
    constexpr GUID own{0x3e11ccee, 0xd08b, 0x43e5, {0xaf, 0x01, 0x32, 0x71, 0x7a, 0x64, 0xda, 0x03}};
    *result = wanted == own || wanted == __uuidof(IUnknown) ? this : nullptr;
    return *result ? S_OK : E_NOINTERFACE;
  }
  virtual ULONG WINAPI add_reference() { return 1; }
  virtual ULONG WINAPI release() { return 1; }

  virtual HRESULT WINAPI get_machine_type(std::uint32_t* type) { return give(type, IMAGE_FILE_MACHINE_AMD64); }
  virtual HRESULT WINAPI get_pointer_size(std::uint32_t* size) { return give(size, sizeof(std::uint64_t)); }
  // It asks only for the runtime's own.
  virtual HRESULT WINAPI get_image_base(const wchar_t* /*name*/, std::uint64_t* base) {
    return give(base, runtime_base_);
  }
  virtual HRESULT WINAPI read_virtual(std::uint64_t address, char* buffer, std::uint32_t size, std::uint32_t* done) {
    constexpr std::uint32_t largest_kept = 4096;
    const bool is_read = size > largest_kept && process_.read(address, buffer, size);
    const std::size_t found = is_read ? size : memory_.bytes_up_to(address, size).copy(buffer, size);
    apply_addition(address, {buffer, found});
    give(done, found);
    return found > 0 ? S_OK : E_FAIL;
  }
  // The caller removes the arguments, so these need not list theirs.
  virtual HRESULT WINAPI write_virtual() { return E_NOTIMPL; }
  virtual HRESULT WINAPI get_tls_value() { return E_NOTIMPL; }
  virtual HRESULT WINAPI set_tls_value() { return E_NOTIMPL; }
  virtual HRESULT WINAPI get_current_thread_id() { return E_NOTIMPL; }
  virtual HRESULT WINAPI get_thread_context() { return E_NOTIMPL; }
  virtual HRESULT WINAPI set_thread_context() { return E_NOTIMPL; }
  virtual HRESULT WINAPI request() { return E_NOTIMPL; }
  virtual ~DataTarget() = default;

 private:
  template <class Value>
  static HRESULT give(Value* place, std::uint64_t value) {
    *place = static_cast<Value>(value);
    return S_OK;
  }

  void apply_addition(std::uint64_t address, std::span<char> bytes) const {
    std::uint64_t word = 0;
    const std::uint64_t offset = addition_.address - address;
    if (bytes.size() < sizeof word || offset > bytes.size() - sizeof word) return;
    std::memcpy(&word, &bytes[offset], sizeof word);
    word += addition_.amount;
    std::memcpy(&bytes[offset], &word, sizeof word);
  }

  RemoteMemory fresh_memory() const {
    return RemoteMemory([this](std::uint64_t address, std::span<char> bytes) {
      return process_.read(address, bytes.data(), bytes.size());
    });
  }

  const RemoteProcess& process_;
  std::uint64_t runtime_base_;
  RemoteMemory memory_;
  struct {
    std::uint64_t address = 0;
    std::uint64_t amount = 0;
  } addition_;
};

}  // namespace prof::platform
