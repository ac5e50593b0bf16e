#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/base/helper_process.h"
#include "core/record/module_source.h"

namespace prof {

// The code of one Windows process that is in none of its modules. Nothing announces such code and no file has it, so
// the unwinder asks the live process, some milliseconds after each sample. Every call fails once that has ended.
class GeneratedCode : public ModuleSource {
 public:
  const std::string& path() const final { return path_; }
  std::optional<Module> description() const final { return Module{RuntimeOrigin{}, path_}; }
  const std::string& readable_path() final { return nowhere_; }

  virtual bool read(std::uint64_t address, std::span<char> bytes) = 0;
  // Whether the address is in executable memory that is neither an image's nor prof's own stubs'.
  virtual bool is_generated(std::uint64_t address) = 0;
  // The head of the list of tables that RtlAddFunctionTable makes, where the system tells it.
  virtual std::optional<std::uint64_t> function_table_list() = 0;
  // Runs prof's hidden command of that name, with the process's ID and then these. Throws Error if it cannot.
  virtual std::unique_ptr<HelperProcess> start_helper(const std::string& command,
                                                      const std::vector<std::string>& arguments) = 0;
  // Lets go of a process that has ended.
  virtual void close() = 0;

  // Of the sample that is being unwound, so that what is read now can be held against it.
  TimePoint sample_time() const { return sample_time_; }
  void set_sample_time(TimePoint time) { sample_time_ = time; }

 private:
  std::string path_{jit_module_path};
  std::string nowhere_;
  TimePoint sample_time_;
};

}  // namespace prof
