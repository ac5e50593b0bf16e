#pragma once

#include "core/calls/probes.h"
#include "core/record/module_source.h"

namespace prof {

// Code that probes add to a target: prof's stubs, and the page in which Linux single-steps for uprobes.
class ProbeCode final : public ModuleSource {
 public:
  const std::string& path() const override { return module_.path; }
  std::optional<Module> description() const override { return module_; }
  const std::string& readable_path() override { return no_file_; }

 private:
  Module module_ = probes_module();
  std::string no_file_;
};

}  // namespace prof
