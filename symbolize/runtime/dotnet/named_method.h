#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/address_range.h"
#include "core/record/runtime_frame.h"

// What the recorder and its .NET helper say to each other, in the messages of symbolize/remote/.
namespace prof {

inline constexpr const char* dotnet_command_name = "internal-dotnet";

struct NamedMethod {
  AddressRange code;
  std::uint64_t descriptor = 0;
  bool is_dynamic = false;
  RuntimeModule assembly;
  RuntimeFrame function;                         // without a line
  std::map<std::uint64_t, std::uint32_t> lines;  // from each of these addresses on
};

struct MethodQuestion {
  std::uint64_t address = 0;
  bool expects_changes = false;  // code has been replaced, so what was read earlier is not to be trusted
};

struct MethodAnswer {
  std::optional<NamedMethod> method;
  std::string failure;  // unless it is empty, no method will be named
};

std::string encode(const MethodQuestion& question);
std::string encode(const MethodAnswer& answer);
// These throw Error for damage.
MethodQuestion decode_method_question(std::string_view bytes);
MethodAnswer decode_method_answer(std::string_view bytes);

}  // namespace prof
