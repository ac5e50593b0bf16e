#include "core/record/map_requests/dotnet_request.h"
#include "core/record/map_requests/jvm_request.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::string_literals;

std::string counters_of(const std::string& capabilities, const std::string& version) {
  return "\0sun.rt.jvmCapabilities\0"s + capabilities + "\0\0java.property.java.vm.specification.version\0"s + version +
         '\0';
}

TEST_CASE("a JVM gets SIGQUIT only if it is sure to take that as a request") {
  const JvmFacts willing{.is_started_by_launcher = true, .catches_quit = true, .counters = counters_of("1100", "17")};
  CHECK_FALSE(reason_not_to_signal(willing));
  const auto reason_after = [&](const auto& change) {
    JvmFacts jvm = willing;
    change(jvm);
    return reason_not_to_signal(jvm).value_or("");
  };
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.catches_quit = false; }), Contains("would end it"));
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.is_started_by_launcher = false; }), Contains("another program"));
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.is_stopped = true; }), Contains("stopped"));
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.counters = ""; }), Contains("hsperfdata"));
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.counters = counters_of("0100", "17"); }), Contains("DisableAttach"));
  CHECK_THAT(reason_after([](JvmFacts& jvm) { jvm.counters = counters_of("1100", "1.8"); }), Contains("Java 16"));
}

TEST_CASE("a JVM's answer is a success only if it says so") {
  CHECK_FALSE(jvm_failure("0\n"));
  CHECK(jvm_failure("") == "it gave no answer");
  CHECK(jvm_failure("-1\nUnknown diagnostic command\nmore") == "it answered: Unknown diagnostic command");
}

TEST_CASE(".NET is asked only in the versions that can keep a perf map without harm") {
  for (const char* version : {"8.0.0", "9.0.4", "10.0.11", "11.0.0"}) CHECK_FALSE(reason_not_to_ask(version));
  for (const char* version : {"", "6.0.36", "7.0.20"}) CHECK(reason_not_to_ask(version) == "that needs .NET 8");
  for (const char* version : {"10.0.0", "10.0.9", "11.0.0-preview.1"})
    CHECK_THAT(reason_not_to_ask(version).value_or(""), Contains("deadlock"));
}

TEST_CASE("a refusal or a damaged answer from .NET is no success") {
  const std::string header = "DOTNET_IPC_V1\0\x18\0"s;
  CHECK(has_dotnet_succeeded(header + "\xff\0\0\0\0\0\0\0"s));
  for (const std::string& answer : {header + "\xff\xff\0\0\0\0\0\0"s, header + "\xff\0\0\0\5\0\0\0"s, header}) {
    CHECK_FALSE(has_dotnet_succeeded(answer));
    CHECK(dotnet_version_in(answer).empty());
  }
}

}  // namespace
}  // namespace prof::test
