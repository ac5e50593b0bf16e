#include "tests/bench/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <thread>

#include "core/report/text_table.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::test {

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

double cpu_seconds_of(int pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

Usage measure(const Arguments& command, const std::string& folder) {
  Usage usage;
  const double start = unix_seconds();
  Program program(command, folder);
  do {
    const std::string peak = platform::read_status_field(static_cast<Pid>(program.pid()), "VmHWM");
    if (!peak.empty()) usage.own_peak_mb = std::stod(peak) / 1024;
    usage.own_cpu_seconds = std::max(usage.own_cpu_seconds, cpu_seconds_of(program.pid()));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  } while (program.is_running());
  usage.seconds = unix_seconds() - start;
  usage.outcome = program.wait();
  if (usage.outcome.status != 0) throw std::runtime_error(command[0] + " failed:\n" + usage.outcome.err);
  return usage;
}

Footprint footprint(const Arguments& command, const std::string& folder) {
  const Scratch scratch;
  const double start = unix_seconds();
  output_of(Arguments{"time", "-f", "%U %S %M", "-o", scratch / "time"} + command, folder);
  Footprint result{unix_seconds() - start};
  double system = 0;
  std::istringstream(read_text(scratch / "time")) >> result.cpu_seconds >> system >> result.peak_mb;
  return {result.seconds, result.cpu_seconds + system, result.peak_mb / 1024};
}

void Figures::add(const std::string& row, const std::string& column, double value) {
  if (std::ranges::find(rows_, row) == rows_.end()) rows_.push_back(row);
  if (std::ranges::find(columns_, column) == columns_.end()) columns_.push_back(column);
  values_[{row, column}].push_back(value);
}

Figures::~Figures() {
  std::vector<TextTable::Column> columns{{title_, TextTable::Kind::Text}};
  for (const std::string& column : columns_) columns.push_back({column});
  TextTable table(columns);
  const auto text = [](double value) {
    return value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
  };
  for (const std::string& row : rows_) {
    std::vector<std::string> cells{row};
    for (const std::string& column : columns_) {
      std::vector<double>& values = values_[{row, column}];
      std::ranges::sort(values);
      cells.push_back(values.empty() ? "" : text(values[values.size() / 2]));
      if (values.size() > 1) cells.back() += fmt::format(" ({} to {})", text(values.front()), text(values.back()));
    }
    table.add(cells);
  }
  std::puts(table.render({}).c_str());
  std::fflush(stdout);
}

}  // namespace prof::test
