#pragma once

#include <algorithm>
#include <utility>

#include "core/record/jit_files.h"

namespace prof::test {

struct FakeFile final : GrowingFile {
  explicit FakeFile(std::string_view first_bytes = {}) : bytes(first_bytes) {}

  const std::string& path() const override { return name; }
  std::uint64_t size() override { return bytes.size(); }
  std::string read(std::uint64_t offset, std::size_t size) override {
    return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size);
  }

  std::string bytes;
  std::string name = "/tmp/jit-7.dump";
};

struct FakeJitFiles final : JitFiles {
  std::optional<Module> description() const override { return Module{JitOrigin{"7-1", "/tmp/perf-7.map"}, path()}; }
  std::shared_ptr<GrowingFile> perf_map() override { return map; }
  std::vector<std::shared_ptr<GrowingFile>> take_jitdumps() override { return std::exchange(new_jitdumps, {}); }
  void want_names() override {}
  void end_requests() override {}
  std::string obstacle() override { return refusal; }

  std::shared_ptr<FakeFile> map;
  std::vector<std::shared_ptr<GrowingFile>> new_jitdumps;
  std::string refusal;
};

}  // namespace prof::test
