#pragma once

#include <functional>

#include "cli/live_line.h"
#include "core/base/resource_limits.h"
#include "symbolize/remote/helper_pool.h"

namespace prof::cli {

inline constexpr const char* resolve_command_name = "internal-resolve";

// A remote::HelperPool whose helpers are `prof internal-resolve`, and whose downloads show on the terminal.
class ChildSymbolizer final : public Symbolizer {
 public:
  // `interrupted` is asked from several threads while helpers resolve.
  explicit ChildSymbolizer(bool is_offline, std::function<bool()> interrupted = [] { return false; });

  void prepare(SymbolRequest request) override { pool_.prepare(with_network_rule(std::move(request))); }
  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override {
    return pool_.resolve(with_network_rule(request));
  }
  std::size_t most_at_once() const override { return limits_.helpers_at_once(); }

 private:
  class ProgressLine final : public remote::PoolObserver {
   public:
    void on_progress(std::string_view line) override;
    void on_answer() override { line_.clear(); }

   private:
    LiveLine line_;
  };

  SymbolRequest with_network_rule(SymbolRequest request) const {
    request.is_offline = request.is_offline || is_offline_;
    return request;
  }

  bool is_offline_;
  ResourceLimits limits_;
  ProgressLine progress_;
  remote::HelperPool pool_;
};

}  // namespace prof::cli
