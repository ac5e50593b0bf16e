#include "platform/dotnet_runtime.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "platform/windows/dotnet/data_access_library.h"
#include "platform/windows/dotnet/data_target.h"

namespace prof::platform {
namespace {

// The library's interfaces have no public header. Their slots and structures are in the runtime's xclrdata.idl,
// sospriv.idl and dacprivate.h, and are kept the same from .NET Framework 4.5 on, for debuggers' sake.
constexpr GUID process_interface{0x5c552ab6, 0xfc09, 0x4cb3, {0x8e, 0x36, 0x22, 0xfa, 0x03, 0xc7, 0x98, 0xb7}};
constexpr GUID sos_interface{0x436f00f2, 0xb42a, 0x4b9f, {0x87, 0x0c, 0xe7, 0x3d, 0xb6, 0x6a, 0xe9, 0x30}};

enum class Slot : std::uint8_t {
  // IXCLRDataProcess
  Flush = 3,
  StartEnumMethodInstancesByAddress = 27,
  EnumMethodInstanceByAddress = 28,
  EndEnumMethodInstancesByAddress = 29,
  // IXCLRDataMethodInstance
  GetIlAddressMap = 14,
  // ISOSDacInterface
  GetModuleData = 13,
  GetMethodDescData = 20,
  GetMethodDescName = 22,
  GetCodeHeaderData = 26,
  GetPeFileName = 45,
};

// Each has room for more than the fields that are read.
using Rest = std::array<std::uint64_t, 32>;

struct CodeHeaderData {
  std::uint64_t gc_info;
  std::uint32_t jit_type;
  std::uint64_t descriptor;
  std::uint64_t start;
  std::uint32_t size;
  std::uint64_t cold_start;
  std::uint32_t cold_size;
  std::uint32_t hot_size;
  Rest rest;
};

struct MethodDescData {
  BOOL has_native_code;
  BOOL is_dynamic;
  std::uint16_t slot_number;
  std::uint64_t code;
  std::uint64_t code_slot;
  std::uint64_t descriptor;
  std::uint64_t method_table;
  std::uint64_t module;
  std::uint32_t token;
  Rest rest;
};

struct ModuleData {
  std::uint64_t address;
  std::uint64_t file;
  std::uint64_t image_base;
  Rest rest;
};

struct IlRange {
  std::uint32_t il_offset;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t source;
};

// Every argument is an integer or a pointer, and so takes one register or stack slot whatever its type.
template <class... Arguments>
bool call(IUnknown* object, Slot slot, Arguments... arguments) {
  using Method = HRESULT(WINAPI*)(IUnknown*, Arguments...);
  return (*reinterpret_cast<Method**>(object))[static_cast<std::size_t>(slot)](object, arguments...) == S_OK;
}

class DotnetRuntime final : public ManagedRuntime {
 public:
  DotnetRuntime(Pid pid, std::uint64_t base, const std::string& runtime_path) : process_(pid), target_(process_, base) {
    const HMODULE library = load_data_access_library(process_, runtime_path);
    const auto create = reinterpret_cast<HRESULT(WINAPI*)(REFIID, DataTarget*, IUnknown**)>(
        reinterpret_cast<void (*)()>(GetProcAddress(library, "CLRDataCreateInstance")));
    HRESULT result = create ? create(process_interface, &target_, &data_process_) : E_NOINTERFACE;
    if (result == S_OK) result = data_process_->QueryInterface(sos_interface, reinterpret_cast<void**>(&sos_));
    if (result == S_OK) return;
    if (process_.has_ended()) throw Error("the process ended before they could be looked up");
    throw Error(fmt::format("its data access library refused it with {:#x}", static_cast<ULONG>(result)),
                "check that the library beside the runtime is of the same version");
  }

  void flush() override { call(data_process_, Slot::Flush); }

  std::optional<ManagedMethod> method_at(std::uint64_t address) override {
    target_.forget_pages();
    CodeHeaderData header{};
    if (!call(sos_, Slot::GetCodeHeaderData, address, &header) || header.start == 0) return std::nullopt;
    const std::optional<MethodDescData> descriptor = read_descriptor(header.descriptor);
    if (!descriptor) return std::nullopt;

    const AddressRange cold = AddressRange::sized(header.cold_start, header.cold_size);
    const AddressRange hot = AddressRange::sized(header.start, cold.size() > 0 ? header.hot_size : header.size);
    ManagedMethod method{.code = cold.contains(address) ? cold : hot,
                         .descriptor = header.descriptor,
                         .is_cold_part = cold.contains(address),
                         .is_dynamic = descriptor->is_dynamic != 0,
                         .name = text_of(Slot::GetMethodDescName, header.descriptor),
                         .token = descriptor->token};
    if (method.name.empty()) return std::nullopt;
    if (ModuleData module{}; call(sos_, Slot::GetModuleData, descriptor->module, &module)) {
      method.assembly_path = text_of(Slot::GetPeFileName, module.file);
      method.assembly_timestamp = timestamp_at(module.image_base);
    }
    return method;
  }

  // The library maps only the code that a method's descriptor points to, which is that of its first tier. For another
  // tier, it is shown a descriptor that points there. The pointer is relative in some versions, so it is only moved.
  std::map<std::uint64_t, std::uint32_t> il_offsets(const ManagedMethod& method) override {
    std::map<std::uint64_t, std::uint32_t> offsets = il_map_at(method.code.start);
    const auto is_right = [&] { return offsets.empty() || offsets.begin()->first == method.code.start; };
    if (is_right()) return offsets;
    const std::optional<MethodDescData> descriptor = read_descriptor(method.descriptor);
    if (!descriptor || descriptor->code_slot == 0) return {};
    target_.add_to_word(descriptor->code_slot, method.code.start - offsets.begin()->first);
    flush();
    offsets = il_map_at(method.code.start);
    target_.add_to_word(0, 0);
    flush();
    return is_right() ? offsets : std::map<std::uint64_t, std::uint32_t>();
  }

 private:
  std::optional<MethodDescData> read_descriptor(std::uint64_t address) {
    MethodDescData data{};
    const bool is_read = call(sos_, Slot::GetMethodDescData, address, std::uint64_t{0}, &data, 0U, nullptr, nullptr);
    return is_read ? std::optional(data) : std::nullopt;
  }

  std::map<std::uint64_t, std::uint32_t> il_map_at(std::uint64_t address) {
    std::uint64_t list = 0;
    IUnknown* instance = nullptr;
    if (!call(data_process_, Slot::StartEnumMethodInstancesByAddress, address, nullptr, &list)) return {};
    call(data_process_, Slot::EnumMethodInstanceByAddress, &list, &instance);
    call(data_process_, Slot::EndEnumMethodInstancesByAddress, list);
    if (!instance) return {};
    std::map<std::uint64_t, std::uint32_t> offsets = il_map_of(instance);
    instance->Release();
    return offsets;
  }

  std::string text_of(Slot slot, std::uint64_t subject) {
    constexpr unsigned room = 8192;
    std::wstring text(room + 1, L'\0');
    unsigned needed = 0;
    return call(sos_, slot, subject, room, text.data(), &needed) ? narrow(text.c_str()) : "";
  }

  std::uint32_t timestamp_at(std::uint64_t image) const {
    const auto start = process_.read<IMAGE_DOS_HEADER>(image).value_or(IMAGE_DOS_HEADER{});
    const std::uint64_t header = image + start.e_lfanew + sizeof(DWORD);
    return process_.read<IMAGE_FILE_HEADER>(header).value_or(IMAGE_FILE_HEADER{}).TimeDateStamp;
  }

  static std::map<std::uint64_t, std::uint32_t> il_map_of(IUnknown* instance) {
    constexpr unsigned most_ranges = 1 << 20;
    unsigned count = 0;
    if (!call(instance, Slot::GetIlAddressMap, 0U, &count, nullptr) || count > most_ranges) return {};
    std::vector<IlRange> ranges(count);
    if (!call(instance, Slot::GetIlAddressMap, count, &count, ranges.data())) return {};
    std::map<std::uint64_t, std::uint32_t> offsets;
    for (const IlRange& range : ranges) {
      if (range.end != range.start) offsets[range.start] = range.il_offset;
    }
    return offsets;
  }

  RemoteProcess process_;
  DataTarget target_;
  // Neither is released, as the helper ends with this object.
  IUnknown* data_process_ = nullptr;
  IUnknown* sos_ = nullptr;
};

}  // namespace

std::unique_ptr<ManagedRuntime> open_dotnet_runtime(Pid pid, std::uint64_t base, const std::string& runtime_path) {
  return std::make_unique<DotnetRuntime>(pid, base, runtime_path);
}

}  // namespace prof::platform
