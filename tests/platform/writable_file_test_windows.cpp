#include <windows.h>

#include <filesystem>
#include <future>

#include "platform/writable_file.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

TEST_CASE("a rename waits for a scanner that holds the file") {
  const std::string stem =
      (std::filesystem::temp_directory_path() / "prof-scanned-").string() + std::to_string(GetCurrentProcessId());
  const std::string from = stem + ".tmp";
  const std::string to = stem + ".data";
  platform::create_file(from, platform::Access::Usual)->write("new");
  platform::create_file(to, platform::Access::Usual)->write("older");
  const std::string& scanned = GENERATE(0, 1) == 0 ? from : to;
  const HANDLE scanner =
      CreateFileA(scanned.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  REQUIRE(scanner != INVALID_HANDLE_VALUE);

  std::future<void> moved = std::async(std::launch::async, platform::move_file, from, to);
  CHECK(moved.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  CloseHandle(scanner);
  moved.get();
  CHECK(std::filesystem::file_size(to) == 3);
  std::filesystem::remove(to);
}

}  // namespace
}  // namespace prof::test
