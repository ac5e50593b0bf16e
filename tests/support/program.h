#pragma once

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace prof::test {

using Arguments = std::vector<std::string>;

struct Outcome {
  int status = 0;  // 128 + N after signal N
  std::string out;
  std::string err;
};

// What prof says of an exception that it did not expect. No input excuses that.
inline constexpr const char* bug_report = "this is a bug in prof";

// A program running in the background with no input. A bare name is a tool, and the test is skipped unless PATH has it;
// any other failure to start throws. When this is destroyed the program is killed if it still runs, and the test fails
// if its output has `bug_report`. That covers every run of prof, also through a shell, `env` or Wine.
class Program {
 public:
  explicit Program(const Arguments& command, const std::string& folder = ".");
  ~Program();

  int pid() const { return pid_; }
  bool is_running();
  void signal(int number) const;

  // What it has written so far.
  std::string out() const { return read_text(streams_ / "out"); }
  std::string err() const { return read_text(streams_ / "err"); }
  // Waits until either stream holds the text. Throws if the program ends, or a minute passes, first.
  void wait_for_output(const std::string& text);

  Outcome wait();

 private:
  bool reap(int flags);
  void check_for_bug_report() const noexcept;

  Scratch streams_;
  int pid_ = 0;
  int status_ = -1;  // while it runs
};

Outcome run(const Arguments& command, const std::string& folder = ".");
// Its standard output. Throws, with its standard error, unless it exits with 0.
std::string output_of(const Arguments& command, const std::string& folder = ".");

// The command line of this build's prof, or of $PROF_UNDER_TEST, with these arguments.
Arguments prof_command(Arguments arguments);

}  // namespace prof::test
