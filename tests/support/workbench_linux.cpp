#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/base/text/split.h"
#include "platform/linux/processes/proc_files.h"
#include "tests/support/catch.h"
#include "tests/support/tolerance.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

bool is_about(const Json& row, const std::string& function) {
  return row.at("function").is_string() && row.at("function").get<std::string>().find(function) != std::string::npos;
}

std::string windows_build(const std::string& relative) {
  const std::filesystem::path path = std::filesystem::weakly_canonical(build_path("../windows/" + relative));
  if (!std::filesystem::exists(path))
    throw std::runtime_error(path.string() + " is missing: `./dev test windows` builds it");
  return path;
}

// `./dev` has a Wine of its own for 32-bit hosts. It has a loader for each word size. The wrong one runs a program
// under start.exe, and a test that kills that may leave the program running.
Arguments wine_for(const Workbench& bench, const std::string& loader) {
  const char* folder = std::getenv("PROF_WINE32");
  const char* prefix = std::getenv("PROF_WINE32_PREFIX");
  if (!bench.is_32_bit() || !folder || !prefix) return {"wine"};
  return {"env", "WINEPREFIX=" + std::string(prefix), folder + ("/" + loader)};
}

Approx between(double least, double most) { return Approx((least + most) / 2).epsilon(0).margin((most - least) / 2); }

}  // namespace

Arguments operator+(Arguments left, const Arguments& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Approx Report::about(double expected, double tolerance) const {
  const double hidden = std::min(unseen(), expected / 2);
  return between((1 - tolerance) * expected - hidden, (1 + tolerance) * expected + stolen);
}

double Report::sum(const std::string& field, const std::string& function) const {
  double total = 0;
  for (const Json& row : json.at("rows")) total += is_about(row, function) ? row.at(field).get<double>() : 0;
  return total;
}

const Json& Report::row(const std::string& function) const {
  std::vector<const Json*> found;
  for (const Json& row : json.at("rows")) {
    if (is_about(row, function) && !row.at("inlined") && !is_about(row, "@plt")) found.push_back(&row);
  }
  if (found.size() > 1) std::erase_if(found, [&](const Json* row) { return row->at("function") != function; });
  if (found.size() != 1)
    throw std::runtime_error(std::to_string(found.size()) + " rows are for " + function + " in " + json.dump());
  return *found.front();
}

bool Report::has(const std::string& function) const {
  return std::ranges::any_of(json.at("rows"), [&](const Json& row) { return is_about(row, function); });
}

Workbench::Workbench(System system, Bits bits)
    : system_(system), bits_(bits), stolen_before_(to_seconds(platform::read_stolen_time())) {
  if (is_wine()) need_tools({"wine"});
}

double Workbench::stolen() const { return to_seconds(platform::read_stolen_time()) - stolen_before_; }

Approx Workbench::about(double expected, double tolerance) const {
  return between((1 - tolerance) * expected, (1 + tolerance) * expected + stolen());
}

Arguments Workbench::prof(const Arguments& arguments) const {
  return is_wine() ? wine_for(*this, "wine64") + Arguments{windows_build("prof.exe")} + arguments
                   : prof_command(arguments);
}

Arguments Workbench::host_for_prof(const Arguments& words) const {
  if (is_32_bit()) return Arguments{is_wine() ? "Z:" + own_workload("host.exe") : own_workload("host")} + words;
  return Arguments{is_wine() ? "Z:" + windows_build("workloads/host.exe") : workload("host")} + words;
}

Arguments Workbench::host(const Arguments& words) const {
  return is_wine() ? wine_for(*this, "wine") + host_for_prof(words) : host_for_prof(words);
}

std::string Workbench::plugin() const {
  return is_wine() ? "Z:" + own_workload("pe/gnu_plugin.dll") : own_workload("libplugin.so");
}

Outcome Workbench::record(const Arguments& words, const Arguments& options) const {
  const std::string log = *this / "cpu.log";
  Outcome outcome = run(Arguments{"env", "HOST_CPU_LOG=" + std::string(is_wine() ? "Z:" : "") + log} +
                            prof(Arguments{"record"} + options + Arguments{"--"} + host_for_prof(words)),
                        path());
  if (outcome.status != 0)
    throw std::runtime_error("prof record exited with " + std::to_string(outcome.status) + ":\n" + outcome.err);

  double cpu_seconds = 0;
  int hosts = 0;
  std::ifstream lines(log);
  for (double seconds = 0; lines >> seconds; ++hosts) cpu_seconds += seconds;
  std::filesystem::remove(log);
  const auto has = [&](const char* option) { return std::ranges::find(options, option) != options.end(); };
  const auto value_of = [&](const char* option) { return std::ranges::find(options, option)[1]; };
  // prof leaves out a remainder of under one period, which has to fit in the 5% that are allowed.
  const double enough_to_be_sampled = std::max(0.1, has("-F") ? 20 / std::stod(value_of("-F")) : 0);
  if (cpu_seconds > enough_to_be_sampled && !has("-d") && !has("--delay") && !has("--paused")) {
    const std::string file = has("-o") ? value_of("-o") : "prof.data";
    const std::string json = output_of(prof_command({"report", file, "--format", "json", "--limit", "1"}), path());
    const Report report{Json::parse(json), stolen()};
    // Under Wine a process's clock goes with it, and on a busy machine prof can be too late. It must then say so.
    if (is_wine() && outcome.err.find("its CPU clock went with it") != std::string::npos)
      cpu_seconds = std::min(cpu_seconds, report.seconds() + report.unseen());
    // There the host's own figure is also rounded down, and lacks an exit that takes some clock steps more.
    check_accounting(report, cpu_seconds, is_wine() ? 3 * hosts : hosts);
  }
  return outcome;
}

Report Workbench::report(const Arguments& options) const {
  const Outcome outcome = run_prof(Arguments{"report", "--format", "json"} + options);
  if (outcome.status != 0) throw std::runtime_error("prof report failed:\n" + outcome.err);
  const Report report{Json::parse(outcome.out), stolen()};
  // A recording that was cut short has samples from after the last reading of the clock.
  const bool is_whole = outcome.err.find("has no end") == std::string::npos;
  if (options.empty() && is_whole) check_accounting(report, report.json.at("cpu_clock_seconds"));
  return report;
}

std::map<std::string, double> Workbench::folded(const Arguments& options) const {
  const std::string text = output(Arguments{"export", "--format", "folded"} + options);
  std::map<std::string, double> stacks;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty())
      stacks[std::string(line.substr(0, line.rfind(' ')))] = std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return stacks;
}

std::string Workbench::pid_of(Program& host) {
  host.wait_for_output(" .");
  return std::to_string(std::stoul(host.out().substr(host.out().find("pid ") + 4)));
}

void Workbench::await_recording(const std::string& name) const {
  for (int waits = 0; !std::filesystem::exists(*this / name); ++waits) {
    if (waits == 3000) throw std::runtime_error("the recording never began");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

OrdinaryUser::OrdinaryUser(const Workbench& bench) {
  namespace fs = std::filesystem;
  if (geteuid() == 0) need_tools({"setpriv"});
  for (const fs::path file : {build_path("prof"), workload("host"), workload("libplugin.so"), workload("libstacks.so")})
    fs::copy_file(file, bench / file.filename());
  fs::permissions(bench.path(), fs::perms::all);
}

Arguments OrdinaryUser::command(const Arguments& words) {
  return geteuid() == 0 ? Arguments{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} + words : words;
}

Arguments node_script(const std::string& name, const Arguments& arguments) {
  need_tools({"node"});
  return Arguments{"env", "NODE_PATH=" + node_path(""), "node", source_path("tests/browser/" + name)} + arguments;
}

double clock_in(const std::string& output) { return std::stod(output.substr(output.rfind("clock ") + 6)); }

void check_accounting(const Report& report, double cpu_seconds, int processes) {
  constexpr double clock_steps = 0.03;
  const double margin = std::max(0.05 * cpu_seconds, clock_steps * processes);
  CAPTURE(report.seconds(), report.unseen(), report.stolen);
  CHECK(report.seconds() + report.unseen() == between(cpu_seconds - margin, cpu_seconds + margin + report.stolen));
}

void check_split(double six, double three, double one, double samples, double floor) {
  const double all = six + three + one;
  CHECK(six / all == Approx(0.6).margin(share_tolerance(0.6, samples, floor)));
  CHECK(three / all == Approx(0.3).margin(share_tolerance(0.3, samples, floor)));
  CHECK(one / all == Approx(0.1).margin(share_tolerance(0.1, samples, floor)));
}

void check_split(const Report& report, double floor, const std::string& scope) {
  const auto total = [&](const char* name) { return report.row(scope + name).at("total_seconds").get<double>(); };
  check_split(total("::six"), total("::three"), total("::one"), report.sum("self_samples", scope + "::"), floor);
}

double share_with(const std::map<std::string, double>& folded, const std::string& text) {
  double all = 0;
  double with = 0;
  for (const auto& [stack, periods] : folded) {
    if (stack == "[unseen]") continue;
    all += periods;
    with += stack.find(text) != std::string::npos ? periods : 0;
  }
  return with / all;
}

}  // namespace prof::test
