#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "platform/downloader.h"
#include "platform/helper_process.h"
#include "platform/terminal.h"
#include "symbolize/remote/serve_requests.h"

namespace prof::cli {
namespace {

class ThisProcess final : public remote::HelperSystem {
 public:
  std::string read(std::size_t size) override { return platform::read_standard_input(size); }
  void write(std::string_view bytes) override { print(bytes); }
  void lower_thread_priority(LowPriority priority) override { platform::lower_thread_priority(priority); }
  std::unique_ptr<Fetcher> make_fetcher(const std::set<std::string>& unreachable_servers, Report on_progress,
                                        Report on_unreachable) override {
    return std::make_unique<platform::Downloader>(
        unreachable_servers, platform::Downloader::Observer{std::move(on_progress), std::move(on_unreachable)});
  }
};

int run() {
  ThisProcess system;
  remote::serve_requests(system);
  return 0;
}

}  // namespace

// The other end of ChildSymbolizer.
Command resolve_command() { return {.name = resolve_command_name, .run = run}; }

}  // namespace prof::cli
