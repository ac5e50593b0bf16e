#include "core/record/wow64.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/error.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

struct Links {
  std::uint32_t next;
  std::uint32_t previous;
};

bool is_list_head(RemoteMemory& memory, std::uint32_t address) {
  try {
    const auto head = memory.fixed<Links>(address);
    return memory.fixed<Links>(head.next).previous == address && memory.fixed<Links>(head.previous).next == address;
  } catch (const Error&) {
    return false;  // the number is no address
  }
}

}  // namespace

std::string unredirected_path(const std::string& path, std::string_view windows_folder) {
  // From "File System Redirector" in Microsoft's documentation.
  constexpr std::array exempt{"catroot\\", "catroot2\\", "driverstore\\", "drivers\\etc\\", "logfiles\\", "spool\\"};
  const std::string system = lower_case(windows_folder) + "\\system32\\";
  const std::string lower = lower_case(path);
  const auto is_in = [&](const char* folder) { return lower.starts_with(system + folder); };
  if (!is_in("") || std::ranges::any_of(exempt, is_in)) return path;
  return path.substr(0, windows_folder.size()) + "\\SysWOW64\\" + path.substr(system.size());
}

bool is_system_call_stub(std::string_view code) {
  constexpr std::size_t move_size = 5;
  return code.size() == system_call_stub_size && code[0] == '\xb8' && code[move_size] == '\xba' &&
         code.ends_with("\xff\xd2");
}

std::optional<std::uint64_t> find_list_used_by(RemoteMemory& memory, std::uint64_t function) {
  constexpr std::uint64_t longest_function = 256;
  constexpr std::uint64_t largest_module = 4 << 20;
  std::set<std::uint64_t> heads;
  for (std::uint64_t offset = 0; offset < longest_function; ++offset) {
    const auto number = memory.fixed<std::uint32_t>(function + offset);
    if (number - function < largest_module && is_list_head(memory, number)) heads.insert(number);
  }
  return heads.size() == 1 ? std::optional(*heads.begin()) : std::nullopt;
}

}  // namespace prof
