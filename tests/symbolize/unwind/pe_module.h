#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/record/address_space.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/unwind/past_image_stepper.h"
#include "symbolize/unwind/pdata/pdata_stepper.h"
#include "symbolize/unwind/stack_walker.h"
#include "tests/support/locations.h"

namespace prof::test {

inline std::string pe_workload(const std::string& name) { return workload("pe/" + name); }

inline std::uint64_t export_address(const PeImage& image, std::string_view name) {
  const std::vector<PeImage::Export> exports = image.exported_functions();
  const auto found = std::ranges::find(exports, name, &PeImage::Export::name);
  if (found == exports.end()) throw std::runtime_error("no export is named " + std::string(name));
  return found->address;
}

// A file that a made-up process has loaded under some path.
class LoadedFile final : public ModuleSource {
 public:
  LoadedFile(std::string path, std::string file) : path_(std::move(path)), file_(std::move(file)) {}

  const std::string& path() const override { return path_; }
  const std::string& readable_path() override { return file_; }

 private:
  std::string path_;
  std::string file_;
};

inline constexpr std::uint64_t pe_mapping_size = 1 << 20;
inline constexpr const char* ntdll_path = R"(C:\Windows\System32\NTDLL.DLL)";

inline Mapping pe_mapping(std::uint64_t base, const std::string& path, const std::string& file) {
  return {.start = base, .end = base + pe_mapping_size, .source = std::make_shared<LoadedFile>(path, file)};
}

// The walker that prof.exe has, on either system.
inline StackWalker windows_walker() {
  return StackWalker({{pdata_opener()}, std::make_unique<PastImageStepper>(), PeOrigin{}});
}

}  // namespace prof::test
