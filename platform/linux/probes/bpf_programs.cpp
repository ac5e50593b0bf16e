#include "platform/linux/probes/bpf_programs.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "core/record/limit_hints.h"
#include "platform/linux/probes/bpf_object.h"

namespace prof::platform {
namespace {

constexpr const char* loading = "load a BPF program";

// For callers, and for histogram buckets. The kernel allocates a hash map whole, at about 100 bytes an entry.
constexpr std::size_t entries_per_function = 256;
constexpr std::size_t fewest_entries = 1 << 12;
constexpr std::size_t most_entries = 1 << 18;

// libbpf sets errno whenever it fails.
void check(int result) {
  if (result < 0) throw uprobe_refusal(loading);
}

// The embedded object, while it is being set up and loaded. Its programs and maps are known by their names in C.
class BpfObject {
 public:
  BpfObject() {
    libbpf_set_print(nullptr);  // it would write to stderr
    object_.reset(bpf_object__open_mem(count_calls_object.data(), count_calls_object.size(), nullptr));
    if (!object_) throw uprobe_refusal(loading);
  }

  bpf_program* program(const char* name) const { return bpf_object__find_program_by_name(object_.get(), name); }
  bpf_map* map(const char* name) const { return bpf_object__find_map_by_name(object_.get(), name); }
  void load() const { check(bpf_object__load(object_.get())); }

  // Copies, which outlive the object. A program keeps the maps that it uses alive.
  Descriptor keep_program(const char* name) const { return duplicate(bpf_program__fd(program(name))); }
  Descriptor keep_map(const char* name) const { return duplicate(bpf_map__fd(map(name))); }

 private:
  static Descriptor duplicate(int fd) { return checked_descriptor(fcntl(fd, F_DUPFD_CLOEXEC, 0), loading); }

  std::unique_ptr<bpf_object, decltype(&bpf_object__close)> object_{nullptr, bpf_object__close};
};

void choose_programs(const BpfObject& object, const BpfRequest& request) {
  const auto choose = [&](const char* name, bool is_used) {
    check(bpf_program__set_autoload(object.program(name), is_used));
    if (!request.is_for_multi_link) return;
    const auto attach_type = static_cast<bpf_attach_type>(multi_uprobe_attach_type);
    check(bpf_program__set_expected_attach_type(object.program(name), attach_type));
  };
  choose("count_call", !request.times_calls);
  choose("begin_call", request.times_calls);
  choose("end_call", request.times_calls);
}

void set_up_maps(const BpfObject& object, const BpfRequest& request) {
  // `settings` is the programs' only constant, so it is the whole of this section.
  check(bpf_map__set_initial_value(object.map(".rodata"), &request.settings, sizeof request.settings));
  const std::size_t entries = std::clamp(entries_per_function * request.functions, fewest_entries, most_entries);
  for (const char* name : {"totals", "thresholds"})
    check(bpf_map__set_max_entries(object.map(name), static_cast<std::uint32_t>(request.functions)));
  for (const char* name : {"callers", "buckets"})
    check(bpf_map__set_max_entries(object.map(name), static_cast<std::uint32_t>(entries)));
  for (const char* name : {"buckets", "entries_by_thread", "open_calls", "thresholds", "slow_calls"})
    check(bpf_map__set_autocreate(object.map(name), request.times_calls));
}

}  // namespace

BpfPrograms load_bpf_programs(const BpfRequest& request) {
  const BpfObject object;
  choose_programs(object, request);
  set_up_maps(object, request);
  object.load();

  BpfPrograms loaded;
  loaded.at_entry = object.keep_program(request.times_calls ? "begin_call" : "count_call");
  loaded.maps.totals = object.keep_map("totals");
  loaded.maps.callers = object.keep_map("callers");
  if (request.times_calls) {
    loaded.at_exit = object.keep_program("end_call");
    loaded.maps.buckets = object.keep_map("buckets");
    loaded.maps.thresholds = object.keep_map("thresholds");
    loaded.maps.slow_calls = object.keep_map("slow_calls");
  }
  return loaded;
}

Error uprobe_refusal(const char* action) {
  const bool is_denied = errno == EPERM || errno == EACCES;
  return Error(
      fmt::format("cannot {}: {}", action, std::strerror(errno)),
      errno == EMFILE ? open_files_hint
      : is_denied
          ? "uprobes need root, or both CAP_BPF and CAP_PERFMON (CAP_SYS_ADMIN before Linux 6.6): run prof with sudo"
          : "they need Linux 5.15 or later with uprobes and BPF; `prof doctor` tries them");
}

Descriptor checked_descriptor(long descriptor, const char* action) {
  if (descriptor < 0) throw uprobe_refusal(action);
  return Descriptor(descriptor);
}

}  // namespace prof::platform
