#include "core/record/map_requests/dotnet_request.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text/split.h"
#include "platform/linux/jit/map_request.h"

namespace prof::platform {
namespace {

// As the process was started with. Empty if it has no such variable.
std::string variable_of(Pid pid, const std::string& name) {
  const std::string environment = read_file(proc_path(pid, "environ")).value_or("");
  for (const std::string_view entry : split(environment, '\0')) {
    if (entry.starts_with(name + '=')) return std::string(entry.substr(name.size() + 1));
  }
  return {};
}

class DotnetRequest final : public MapRequest {
 public:
  explicit DotnetRequest(const JitProcess& process) : process_(process) {
    const std::string folder = variable_of(process.pid(), "TMPDIR");
    socket_ = fmt::format("{}/dotnet-diagnostic-{}-{}-socket", folder.empty() ? "/tmp" : folder,
                          number(process.own_id()), process.start_ticks());
  }

  std::string_view runtime() const override { return ".NET"; }
  std::string_view other_way() const override { return "start it with DOTNET_PerfMapEnabled=1"; }

  std::string omission() const override {
    return is_enabled_ ? ".NET lists no precompiled methods when asked; for those, " + std::string(other_way()) : "";
  }

  bool keeps_own_map() const override { return true; }

  void update() override {
    if (is_enabled_) return;  // it adds each method as that is compiled
    for (const std::string prefix : {"DOTNET_", "COMPlus_"}) {
      if (const std::string own = variable_of(process_.pid(), prefix + "PerfMapEnabled"); !own.empty() && own != "0")
        throw Error("it keeps one already, which is not in its /tmp");
      if (!variable_of(process_.pid(), prefix + "PerfMapJitDumpPath").empty())
        throw Error(prefix + "PerfMapJitDumpPath would put the map where prof does not look");
    }
    if (const std::optional<std::string> reason =
            reason_not_to_ask(dotnet_version_in(call(DotnetCommand::ProcessInfo))))
      throw Error(*reason);
    is_enabled_ = true;  // also if the answer is late
    if (!has_dotnet_succeeded(call(DotnetCommand::EnablePerfMap))) throw Error("it refused");
  }

  void stop() override {
    if (is_enabled_ && process_.status()) call(DotnetCommand::DisablePerfMap);
  }

  bool has_caused(const struct stat& /*map*/) const override { return is_enabled_; }

 private:
  std::string call(DotnetCommand command) const { return process_.call(socket_, dotnet_message(command)); }

  const JitProcess& process_;
  std::string socket_;
  bool is_enabled_ = false;
};

}  // namespace

// The socket is open before the runtime is ready, and a request can then crash it. This thread starts later.
std::unique_ptr<MapRequest> make_dotnet_request(const JitProcess& process) {
  return process.has_thread(".NET Finalizer") ? std::make_unique<DotnetRequest>(process) : nullptr;
}

}  // namespace prof::platform
