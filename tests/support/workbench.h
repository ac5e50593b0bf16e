#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/program.h"
#include "tests/support/skip.h"

// Catch2 would take a JSON value for a range of itself, without end.
template <>
struct Catch::StringMaker<nlohmann::json> {
  static std::string convert(const nlohmann::json& value) { return value.dump(); }
};

// So that a failure shows each folded stack.
template <>
struct Catch::StringMaker<std::pair<const std::string, double>> {
  static std::string convert(const std::pair<const std::string, double>& stack) {
    return stack.first + ' ' + std::to_string(stack.second);
  }
};

namespace prof::test {

using Json = nlohmann::json;

Arguments operator+(Arguments left, const Arguments& right);

// The output of `prof report --format json`.
struct Report {
  Json json;
  double stolen = 0;  // see Workbench::stolen

  double samples() const { return json.at("samples"); }
  double seconds() const { return json.at("seconds"); }
  double unseen() const { return json.at("unseen_seconds"); }
  double whole_share() const { return 1 - json.at("truncated_samples").get<double>() / samples(); }
  // For sampled seconds. A busy machine can hide up to half of them, but the report must then have them as unseen.
  // Stolen time can add to them.
  Approx about(double expected, double tolerance) const;
  // The sum of a field over the rows whose function's name holds the text.
  double sum(const std::string& field, const std::string& function) const;
  // The one such row that is not inlined, or of several the one with just that name. Throws if there is none.
  const Json& row(const std::string& function) const;
  bool has(const std::string& function) const;
};

// An empty folder in which to run one system's prof and host.
class Workbench : public Scratch {
 public:
  enum class System { Linux, Wine };

  enum class Bits : std::uint8_t { SixtyFour, ThirtyTwo };  // of the host and its plugins

  explicit Workbench(System system = System::Linux, Bits bits = Bits::SixtyFour);

  bool is_wine() const { return system_ == System::Wine; }
  bool is_32_bit() const { return bits_ == Bits::ThirtyTwo; }
  // The path of a workload's build for that word size.
  std::string own_workload(const std::string& name) const { return workload((is_32_bit() ? "32/" : "") + name); }
  Arguments prof(const Arguments& arguments) const;
  // The host as prof is given it, and as this test starts it. See tests/workloads/host.cpp for the words.
  Arguments host_for_prof(const Arguments& words) const;
  Arguments host(const Arguments& words) const;
  // A build of tests/workloads/plugin.cpp: its path, and its module's name.
  std::string plugin() const;
  std::string plugin_name() const { return is_wine() ? "gnu_plugin" : "plugin"; }

  // The seconds for which a hypervisor has kept the machine's CPUs from running since this was made. They lengthen
  // waits, and perf's timer counts them, but no CPU clock does. On a quiet host they are 0, and no bound is wider.
  double stolen() const;
  // For seconds that stolen time can add to.
  Approx about(double expected, double tolerance) const;

  Outcome run_prof(const Arguments& arguments) const { return run(prof(arguments), path()); }
  // These throw unless prof succeeds. `record` and `report` also check that all CPU time is accounted for: the first by
  // the hosts' own clocks, and the second, if nothing is filtered out, by the clock in the recording.
  std::string output(const Arguments& arguments) const { return output_of(prof(arguments), path()); }
  Outcome record(const Arguments& words, const Arguments& options = {}) const;
  Report report(const Arguments& options = {}) const;
  // The periods of each folded stack.
  std::map<std::string, double> folded(const Arguments& options = {}) const;

  // Waits for a host that was given the word `pid`, and returns the ID by which prof knows it.
  static std::string pid_of(Program& host);
  // Waits until a recorder has begun to sample.
  void await_recording(const std::string& name = "prof.data") const;
  void touch(const std::string& name) const { write_text(*this / name, ""); }

 private:
  System system_;
  Bits bits_;
  double stolen_before_;
};

// Defines one test for Linux and one for Wine, from a body that has a Workbench called `bench`.
#define ON_BOTH_SYSTEMS(name) ON_BOTH_SYSTEMS_AS(name, INTERNAL_CATCH_UNIQUE_NAME(on_both_systems_))
#define ON_BOTH_SYSTEMS_AS(name, body)                                                   \
  void body(const Workbench& bench);                                                     \
  TEST_CASE(name) { body(Workbench()); }                                                 \
  TEST_CASE(name ", on Windows", "[wine]") { body(Workbench(Workbench::System::Wine)); } \
  void body(const Workbench& bench)

// The same for a 32-bit host, and for hosts of both sizes.
#define IN_32_BIT_HOSTS(name) IN_32_BIT_HOSTS_AS(name, INTERNAL_CATCH_UNIQUE_NAME(in_32_bit_hosts_))
#define IN_32_BIT_HOSTS_AS(name, body)                                                                      \
  void body(const Workbench& bench);                                                                        \
  TEST_CASE(name ", in 32 bits") { body(Workbench(Workbench::System::Linux, Workbench::Bits::ThirtyTwo)); } \
  TEST_CASE(name ", in 32 bits, on Windows", "[wine]") {                                                    \
    body(Workbench(Workbench::System::Wine, Workbench::Bits::ThirtyTwo));                                   \
  }                                                                                                         \
  void body(const Workbench& bench)
#define IN_EVERY_HOST(name) IN_EVERY_HOST_AS(name, INTERNAL_CATCH_UNIQUE_NAME(in_every_host_))
#define IN_EVERY_HOST_AS(name, body) \
  ON_BOTH_SYSTEMS_AS(name, body);    \
  IN_32_BIT_HOSTS_AS(name, body)

// Runs prof, the host and the plugin as an ordinary user: as nobody, from copies in the folder, if the tests run as
// root. A test of what such a user is told uses this, so that it expects the same whoever runs it.
class OrdinaryUser {
 public:
  explicit OrdinaryUser(const Workbench& bench);
  // The programs are ./prof, ./host and ./libplugin.so.
  static Arguments command(const Arguments& words);
};

// The command that runs a script of tests/browser.
Arguments node_script(const std::string& name, const Arguments& arguments);

// The last number that a host printed for the word `clock`.
double clock_in(const std::string& output);

// Checks that sampled plus unseen time is within 5% of that CPU time, or of what so many coarse clocks can tell.
// Stolen time can add to it.
void check_accounting(const Report& report, double cpu_seconds, int processes = 1);

// Checks that a report has the plugin's 6 : 3 : 1, within `floor` or what its samples allow.
void check_split(const Report& report, double floor, const std::string& scope = "");
void check_split(double six, double three, double one, double samples, double floor);

// The share of the sampled periods whose stack holds the text. Unseen time has no stack to hold it, and any delay of
// prof's adds some.
double share_with(const std::map<std::string, double>& folded, const std::string& text);

}  // namespace prof::test
