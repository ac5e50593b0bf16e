#include "core/record/wow64.h"

#include <cstring>

#include "tests/support/catch.h"

namespace prof::test {
namespace {

TEST_CASE("a 32-bit process's System32 is SysWOW64, but for the folders that Windows does not redirect") {
  const auto real = [](const char* path) { return unredirected_path(path, R"(C:\Windows)"); };
  CHECK(real(R"(C:\WINDOWS\SYSTEM32\ntdll.dll)") == R"(C:\WINDOWS\SysWOW64\ntdll.dll)");
  for (const char* path : {R"(C:\Windows\System32\spool\drivers\W32X86\3\print.dll)", R"(C:\Windows\SysWOW64\a.dll)",
                           R"(C:\Windows\System32x\a.dll)", R"(D:\Host\System32\a.dll)"})
    CHECK(real(path) == path);
}

TEST_CASE("a list's head is told from the other addresses in a function, such as that of a critical section") {
  constexpr std::uint32_t function = 0x1000;
  constexpr std::uint32_t head = 0x2000;
  constexpr std::uint32_t lock = 0x2100;
  constexpr std::uint32_t entry = 0x2200;
  std::string bytes(0x3000, '\0');
  const auto put = [&](std::uint32_t address, std::initializer_list<std::uint32_t> words) {
    std::memcpy(&bytes[address], words.begin(), words.size() * sizeof address);
  };
  const auto found = [&] {
    RemoteMemory memory([&](std::uint64_t address, std::span<char> into) {
      return address < bytes.size() && bytes.copy(into.data(), into.size(), address) == into.size();
    });
    return find_list_used_by(memory, function);
  };
  put(function + 3, {lock, head + 4, head});
  put(lock, {lock + 32, ~0U});
  put(lock + 32, {0, lock});  // its debug information points back at it
  CHECK_FALSE(found());

  put(head, {head, head});
  CHECK(found() == head);
  put(head, {entry, entry});
  put(entry, {head, head});
  CHECK(found() == head);
  put(function + 40, {entry});
  CHECK_FALSE(found());
}

}  // namespace
}  // namespace prof::test
