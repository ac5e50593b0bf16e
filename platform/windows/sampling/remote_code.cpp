#include "platform/windows/sampling/remote_code.h"

#include "core/calls/patching/stub_linker.h"
#include "platform/helper_process.h"

namespace prof::platform {
namespace {

class RemoteCode final : public GeneratedCode {
 public:
  explicit RemoteCode(std::shared_ptr<RemoteProcess> process) : pid_(process->pid()), process_(std::move(process)) {}

  bool read(std::uint64_t address, std::span<char> bytes) override {
    return process_ && process_->read(address, bytes.data(), bytes.size());
  }

  bool is_generated(std::uint64_t address) override {
    constexpr DWORD executable = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    MEMORY_BASIC_INFORMATION region{};
    return process_ && VirtualQueryEx(process_->handle(), reinterpret_cast<void*>(address), &region, sizeof region) &&
           region.State == MEM_COMMIT && region.Type != MEM_IMAGE && (region.Protect & executable) != 0 &&
           process_->read<std::uint64_t>(reinterpret_cast<std::uint64_t>(region.AllocationBase)) != stub_block_magic;
  }

  // ntdll is at the same address in every process. Wine 8 lacks this function.
  std::optional<std::uint64_t> function_table_list() override {
    static const auto head = find_function<void * NTAPI()>(L"ntdll.dll", "RtlGetFunctionTableListHead");
    return head && !is_wine() ? std::optional(reinterpret_cast<std::uint64_t>(head())) : std::nullopt;
  }

  std::unique_ptr<HelperProcess> start_helper(const std::string& command,
                                              const std::vector<std::string>& arguments) override {
    std::vector<std::string> words{command, "--", std::to_string(number(pid_))};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return start_helper_process(words);
  }

  void close() override { process_.reset(); }

 private:
  Pid pid_;
  std::shared_ptr<RemoteProcess> process_;
};

}  // namespace

std::shared_ptr<GeneratedCode> generated_code_of(std::shared_ptr<RemoteProcess> process) {
  return std::make_shared<RemoteCode>(std::move(process));
}

}  // namespace prof::platform
