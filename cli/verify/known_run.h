#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/verify/known_programs.h"
#include "core/profile/profile.h"

namespace prof::cli {

struct KnownRun {
  Profile profile;
  std::map<std::string, double> printed;  // what the program measured of itself
};

// Records known programs with another prof, just as a user would, into a temporary folder that goes with this object.
// Each call throws Error if the program or the recorder fails.
class KnownRecorder {
 public:
  KnownRecorder();
  KnownRecorder(const KnownRecorder&) = delete;
  ~KnownRecorder();

  // The options are those of `prof record`.
  KnownRun attach(KnownProgram program, const std::vector<std::string>& options);
  KnownRun launch(KnownProgram program, std::vector<std::string> options);
  // Kills the recorder while it samples. "alive" is 1 if the program then went on working, and otherwise 0.
  KnownRun attach_and_kill(const std::vector<std::string>& options);

 private:
  std::filesystem::path next_file();

  std::filesystem::path folder_;
  int files_ = 0;
};

}  // namespace prof::cli
