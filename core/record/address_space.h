#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/record/module_source.h"

namespace prof {

class GeneratedCode;

// A range of code in a process. On Linux it is one executable segment; on Windows, a whole image at offset 0.
struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;         // of `start`
  std::shared_ptr<ModuleSource> source;  // null for code in no file

  bool contains(std::uint64_t address) const { return address >= start && address < end; }
};

// The code that one process has mapped right now.
class AddressSpace {
 public:
  // Takes the place of whatever was in its range, as mmap does.
  void map(Mapping mapping);
  void unmap(std::uint64_t start, std::uint64_t end);

  // The result lasts until the next change.
  const Mapping* find(std::uint64_t address) const;
  const std::vector<Mapping>& mappings() const { return mappings_; }
  // Goes up with each change of the mappings.
  std::uint64_t version() const { return version_; }

  // Stands for what is in no mapping. Null on Linux, where generated code has mappings too.
  GeneratedCode* generated_code() const { return generated_code_.get(); }
  void set_generated_code(std::shared_ptr<GeneratedCode> code) { generated_code_ = std::move(code); }

 private:
  std::vector<Mapping> mappings_;  // sorted, and disjoint
  std::uint64_t version_ = 0;
  std::shared_ptr<GeneratedCode> generated_code_;
};

}  // namespace prof
