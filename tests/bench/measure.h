#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/workbench.h"

namespace prof::test {

double unix_seconds();

struct Usage {
  Outcome outcome;
  double seconds = 0;
  double own_cpu_seconds = 0;  // without its children
  double own_peak_mb = 0;
};
// Runs a command that must succeed.
Usage measure(const Arguments& command, const std::string& folder = ".");

// Of a command with its children, by GNU time.
struct Footprint {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_mb = 0;
};
Footprint footprint(const Arguments& command, const std::string& folder = ".");

// A process's own CPU time so far.
double cpu_seconds_of(int pid);

// Figures by row and column, each measured in several interleaved rounds, and printed as a median and its range.
class Figures {
 public:
  explicit Figures(std::string title) : title_(std::move(title)) {}
  ~Figures();

  void add(const std::string& row, const std::string& column, double value);

 private:
  std::string title_;
  std::vector<std::string> rows_;
  std::vector<std::string> columns_;
  std::map<std::pair<std::string, std::string>, std::vector<double>> values_;
};

inline constexpr int rounds = 3;
inline constexpr int many_rounds = 5;  // for figures that a few percent decide

}  // namespace prof::test
