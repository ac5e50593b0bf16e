#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/record/module_source.h"

namespace prof {

// A file that a target is still writing.
class GrowingFile {
 public:
  virtual ~GrowingFile() = default;

  // As the target knows it.
  virtual const std::string& path() const = 0;
  virtual std::uint64_t size() = 0;
  // Fewer bytes where the file ends, and none if it cannot be read.
  virtual std::string read(std::uint64_t offset, std::size_t size) = 0;
};

// All the code that one Linux process makes at run time, and the files in which its runtime lists that code. They can
// still be read once the process has ended. Only the recorder's thread calls these, and only end_requests() may block.
class JitFiles : public ModuleSource {
 public:
  const std::string& path() const final { return path_; }
  const std::string& readable_path() final { return nowhere_; }

  // Null until there is one. It is another object once the file has been replaced.
  virtual std::shared_ptr<GrowingFile> perf_map() = 0;
  // Those that have been found since the last call.
  virtual std::vector<std::shared_ptr<GrowingFile>> take_jitdumps() = 0;

  // Says that its code is being sampled. A runtime that lists its code only on request is then asked, now and again.
  virtual void want_names() = 0;
  // Asks such a runtime for the last time, and leaves it as it was found.
  virtual void end_requests() = 0;
  // After that: why a list is missing or may be out of date. Empty if there is no such reason.
  virtual std::string obstacle() = 0;

 private:
  std::string path_{jit_module_path};
  std::string nowhere_;
};

}  // namespace prof
