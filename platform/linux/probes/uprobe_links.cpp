#include "platform/linux/probes/uprobe_links.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "platform/linux/probes/bpf_programs.h"
#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

// bpf_attr's link_create with its uprobe_multi member, as Linux 6.6 has them. Debian 12's libbpf cannot make this link.
struct MultiLinkRequest {
  std::uint32_t program = 0;
  std::uint32_t target = 0;
  std::uint32_t attach_type = multi_uprobe_attach_type;
  std::uint32_t flags = 0;
  const char* path = nullptr;
  const std::uint64_t* offsets = nullptr;
  const std::uint64_t* semaphores = nullptr;
  const std::uint64_t* cookies = nullptr;
  std::uint32_t count = 0;
  std::uint32_t probe_flags = 0;
  std::uint32_t pid = 0;
  std::uint32_t padding = 0;  // the kernel refuses a request unless all that it does not know is zero
};

constexpr std::uint32_t no_pid_filter = 0;

long link_many(const Descriptor& program, const char* path, const UprobePoints& points, std::uint32_t pid) {
  MultiLinkRequest request{.program = static_cast<std::uint32_t>(program.get()),
                           .path = path,
                           .offsets = points.file_offsets.data(),
                           .cookies = points.cookies.data(),
                           .count = static_cast<std::uint32_t>(points.file_offsets.size()),
                           .pid = pid};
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
  const Descriptor event = open_event(uprobe, static_cast<int>(pid), any_cpu);
  if (!event) throw uprobe_refusal("make a uprobe");
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = cookie;
  return checked_descriptor(bpf_link_create(program.get(), event.get(), BPF_PERF_EVENT, &options),
                            "attach to a uprobe");
}

}  // namespace

UprobeSupport find_uprobe_support() {
  const BpfPrograms programs = load_bpf_programs({.is_for_multi_link = true});
  // A folder can have no uprobe, so this always fails, and how it fails tells the kernel's age.
  const auto error_for_folder = [&](std::uint32_t pid) {
    return link_many(programs.at_entry, "/", {{0}, {0}}, pid) < 0 ? errno : 0;
  };
  const char* choice = std::getenv("PROF_UPROBES");
  const bool is_perf_chosen = choice && choice == std::string_view("perf");
  // Only a kernel that knows the link gets as far as the path. The fix for the filter came with a check, made before
  // that, which refuses a negative process ID.
  constexpr auto negative_pid = static_cast<std::uint32_t>(-1);
  return {.has_multi_link = error_for_folder(no_pid_filter) == EBADF && !is_perf_chosen,
          .link_filters_by_process = error_for_folder(negative_pid) == EINVAL};
}

std::vector<Descriptor> link_uprobes(const UprobeSupport& support, const Descriptor& program, Pid pid,
                                     const std::string& path, const UprobePoints& points) {
  std::vector<Descriptor> links;
  if (points.file_offsets.empty()) return links;
  if (support.has_multi_link) {
    const std::uint32_t filter = support.link_filters_by_process ? number(pid) : no_pid_filter;
    links.push_back(checked_descriptor(link_many(program, path.c_str(), points, filter), "place uprobes"));
    return links;
  }
  for (std::size_t index = 0; index < points.file_offsets.size(); ++index)
    links.push_back(link_one(program, path, points.file_offsets[index], points.cookies[index], pid));
  return links;
}

}  // namespace prof::platform
