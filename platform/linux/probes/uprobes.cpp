#include "platform/linux/probes/uprobes.h"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

// From Linux 6.6, which is newer than Debian 12's headers and libbpf.
constexpr auto multi_uprobe = static_cast<bpf_attach_type>(48);
struct MultiLinkRequest {
  std::uint32_t program;
  std::uint32_t target;
  std::uint32_t attach_type;
  std::uint32_t flags;
  const char* path;
  const std::uint64_t* offsets;
  const std::uint64_t* semaphores;
  const std::uint64_t* cookies;
  std::uint32_t count;
  std::uint32_t probe_flags;
  std::uint32_t pid;
  std::uint32_t padding;
};

constexpr std::size_t most_perf_functions = 50;

Descriptor checked(long descriptor, const char* what) {
  if (descriptor >= 0) return Descriptor(descriptor);
  const bool is_denied = errno == EPERM || errno == EACCES;
  throw Error(
      fmt::format("cannot {}: {}", what, std::strerror(errno)),
      is_denied
          ? "uprobes need root, or both CAP_BPF and CAP_PERFMON (CAP_SYS_ADMIN before Linux 6.6): run prof with sudo"
          : "they need Linux 5.15 or later with uprobes and BPF; `prof doctor` tries them");
}

Descriptor make_map(bpf_map_type type, std::size_t key_size, std::size_t value_size, std::size_t entries) {
  return checked(bpf_map_create(type, "prof", static_cast<std::uint32_t>(key_size),
                                static_cast<std::uint32_t>(value_size), static_cast<std::uint32_t>(entries), nullptr),
                 "make a BPF map");
}

Descriptor load(const std::vector<bpf_insn>& code, bool for_multi_link) {
  bpf_prog_load_opts options{};
  options.sz = sizeof options;
  if (for_multi_link) options.expected_attach_type = multi_uprobe;
  // The kernel lets only a program under a licence of this kind read the target's return address.
  return checked(bpf_prog_load(BPF_PROG_TYPE_KPROBE, "prof", "Dual MIT/GPL", code.data(), code.size(), &options),
                 "load a BPF program");
}

long link_many(const Descriptor& program, const char* path, const std::vector<std::uint64_t>& offsets,
               const std::uint64_t* cookies, std::uint32_t pid) {
  MultiLinkRequest request{
      static_cast<std::uint32_t>(program.get()),  0, multi_uprobe, 0, path, offsets.data(), nullptr, cookies,
      static_cast<std::uint32_t>(offsets.size()), 0, pid,          0};
  return syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
}

Descriptor link_one(const Descriptor& program, const std::string& path, std::uint64_t offset, std::uint64_t cookie,
                    Pid pid) {
  const std::string type = read_file("/sys/bus/event_source/devices/uprobe/type").value_or("-1");
  perf_event_attr uprobe{};
  uprobe.size = sizeof uprobe;
  uprobe.type = std::atoi(type.c_str());
  uprobe.uprobe_path = reinterpret_cast<std::uint64_t>(path.c_str());
  uprobe.probe_offset = offset;
  const Descriptor event = open_event(uprobe, static_cast<int>(pid), -1);
  if (!event) checked(-1, "make a uprobe");
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = cookie;
  return checked(bpf_link_create(program.get(), event.get(), BPF_PERF_EVENT, &options), "attach to a uprobe");
}

template <class Key, class Value, class Visit>
void for_each_entry(const Descriptor& map, const Visit& visit) {
  Key key{};
  Value value{};
  for (const Key* last = nullptr; map && bpf_map_get_next_key(map.get(), last, &key) == 0; last = &key) {
    if (bpf_map_lookup_elem(map.get(), &key, &value) == 0) visit(key, value);
  }
}

ProgramSettings settings_for(Pid pid) {
  struct stat space{};
  stat(proc_path(pid, "ns/pid").c_str(), &space);
  const std::string ids = read_status_field(pid, "NSpid");
  constexpr int kernel_minor_bits = 20;
  return {std::uint64_t{major(space.st_dev)} << kernel_minor_bits | minor(space.st_dev), space.st_ino,
          std::atoi(ids.substr(ids.rfind('\t') + 1).c_str())};
}

}  // namespace

UprobeMethod find_uprobe_method() {
  const Descriptor program = load({{BPF_ALU64 | BPF_MOV | BPF_K}, {BPF_JMP | BPF_EXIT}}, true);
  const char* choice = std::getenv("PROF_UPROBES");
  // A kernel that has the link refuses a folder with EBADF. One whose filter goes by thread takes any ID before that.
  const auto refusal = [&](std::uint32_t pid) { return link_many(program, "/", {0}, nullptr, pid) < 0 ? errno : 0; };
  return {refusal(0) == EBADF && !(choice && choice == std::string_view("perf")), refusal(~0U) == EINVAL};
}

Uprobes::Uprobes(const UprobeMethod& method, Pid pid, const std::string& path, const ProbePlan& plan) : plan_(plan) {
  Points entries;
  Points exits;
  for (std::uint64_t number = 0; number < plan.sites.size(); ++number) {
    const ProbeSite& site = plan.sites[number];
    if (!site.skip_reason.empty()) continue;
    entries.offsets.push_back(site.probe + plan.file_offset_bias);
    entries.cookies.push_back(number | (site.is_emulated ? 0 : stepped_flag));
    for (const std::uint64_t exit : site.exits) exits.offsets.push_back(exit + plan.file_offset_bias);
    exits.cookies.resize(exits.offsets.size(), number);
  }
  if (!method.has_multi_link && entries.offsets.size() > most_perf_functions) {
    throw Error(fmt::format("{} has {} functions, and before Linux 6.6 each uprobe takes a tenth of a second to remove",
                            plan.module.name(), entries.offsets.size()),
                fmt::format("choose at most {} with --function", most_perf_functions));
  }

  const std::size_t room = std::clamp<std::size_t>(256 * plan.sites.size(), 4096, 1 << 18);
  ProgramSettings settings = settings_for(pid);
  settings.totals = (totals_ = make_map(BPF_MAP_TYPE_ARRAY, 4, 8, plan.sites.size())).get();
  settings.callers = (callers_ = make_map(BPF_MAP_TYPE_HASH, sizeof(CallerKey), 8, room)).get();
  if (method.times_calls) {
    settings.entries = (entries_ = make_map(BPF_MAP_TYPE_LRU_HASH, 8, 8, 1 << 14)).get();
    settings.starts = (starts_ = make_map(BPF_MAP_TYPE_LRU_HASH, sizeof(StartKey), sizeof(Start), 1 << 17)).get();
    settings.buckets = (buckets_ = make_map(BPF_MAP_TYPE_HASH, sizeof(BucketKey), sizeof(Bucket), room)).get();
    settings.inner_call_cost = method.inner_call_cost;
    settings.step_cost = method.step_cost;
    attach(method, pid, path, exit_program(settings), exits);
  }
  attach(method, pid, path, entry_program(settings), entries);
}

void Uprobes::attach(const UprobeMethod& method, Pid pid, const std::string& path, const std::vector<bpf_insn>& code,
                     const Points& points) {
  if (points.offsets.empty()) return;
  const Descriptor program = load(code, method.has_multi_link);
  if (method.has_multi_link) {
    links_.push_back(checked(link_many(program, path.c_str(), points.offsets, points.cookies.data(),
                                       method.link_filters_by_process ? number(pid) : 0),
                             "place uprobes"));
    return;
  }
  for (std::size_t index = 0; index < points.offsets.size(); ++index)
    links_.push_back(link_one(program, path, points.offsets[index], points.cookies[index], pid));
}

std::vector<SiteReading> Uprobes::take() {
  while (!links_.empty()) links_.pop_back();  // the entries first
  std::vector<SiteReading> readings(plan_.sites.size());
  for_each_entry<std::uint32_t, std::uint64_t>(
      totals_, [&](std::uint32_t function, std::uint64_t calls) { readings[function].calls = calls; });
  for_each_entry<CallerKey, std::uint64_t>(callers_, [&](const CallerKey& key, std::uint64_t calls) {
    // Counted from the probe, a caller in the module itself is the same wherever that was loaded.
    const std::uint64_t own = plan_.sites[key.function].probe + (key.return_address - key.probe_address);
    SiteReading& reading = readings[key.function];
    (own > plan_.code_start && own <= plan_.code_end ? reading.own_callers[own]
                                                     : reading.other_callers[key.return_address]) += calls;
  });
  for_each_entry<BucketKey, Bucket>(buckets_, [&](const BucketKey& key, const Bucket& bucket) {
    std::optional<Latency>& latency = readings[key.function].latency;
    if (!latency) latency.emplace();
    latency->buckets[key.low] = bucket.calls;
    latency->total_ns += bucket.total;
    latency->longest_ns = std::max(latency->longest_ns, bucket.longest);
  });
  return readings;
}

}  // namespace prof::platform
