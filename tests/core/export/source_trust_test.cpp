#include "core/export/source_trust.h"

#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

// The user built a binary from /src/host.cpp, and recorded it a minute later.
struct OwnRecording : LocalBinaries {
  Profile profile = profile_of({{"main", 5}});
  std::int64_t started = profile.info.started_unix_seconds;
  std::optional<FileStatus> recording = FileStatus{true, started + 1};
  std::optional<FileStatus> binary = FileStatus{true, started - 60};

  std::optional<FileStatus> status(ModuleId /*module*/) override { return binary; }
  bool names_source(ModuleId /*module*/, const std::string& path) override { return path == "/src/host.cpp"; }

  bool trusts(const std::string& path, const SourceEvidence& evidence = {}) {
    return SourceTrust(profile, recording, *this).judge({path}, ModuleId{}, evidence).is_trusted;
  }
};

TEST_CASE("a recording vouches only for the files that its binary on this machine names") {
  OwnRecording machine;
  CHECK(machine.trusts("/src/host.cpp"));
  CHECK_FALSE(machine.trusts("/home/user/notes.txt"));
  CHECK_FALSE(machine.trusts("/src/host.cpp", {.first_line = "-----BEGIN OPENSSH PRIVATE KEY-----"}));
}

TEST_CASE("a recording that may be someone else's needs a checksum or --source-path") {
  OwnRecording machine;
  SECTION("another user owns it") { machine.recording->is_users = false; }
  SECTION("it came through a pipe") { machine.recording.reset(); }
  SECTION("its binary is not here") { machine.binary.reset(); }
  SECTION("its code has no binary") { machine.profile.modules[ModuleId{}] = {JitOrigin{}, "[jit]"}; }
  SECTION("it was unpacked with its binary, and is dated before or after that") {
    const std::int64_t unpacked = machine.started + GENERATE(3600, -3600);
    machine.binary->changed_unix_seconds = machine.recording->changed_unix_seconds = unpacked;
  }
  CHECK_FALSE(machine.trusts("/src/host.cpp"));
  CHECK(machine.trusts("/src/host.cpp", {.matches_checksum = true}));
  CHECK(machine.trusts("/src/host.cpp", {.is_in_source_path = true}));
}

TEST_CASE("a recording vouches for Python files only while it is as the recorder left it") {
  OwnRecording machine;
  machine.profile.modules[ModuleId{}] = {RuntimeOrigin{}, std::string(python_module_path)};
  CHECK(machine.trusts("/src/app.py"));
  CHECK_FALSE(machine.trusts("/home/user/notes.txt"));
  machine.recording->changed_unix_seconds += GENERATE(3600, -3600);
  CHECK_FALSE(machine.trusts("/src/app.py"));
}

}  // namespace
}  // namespace prof::test
