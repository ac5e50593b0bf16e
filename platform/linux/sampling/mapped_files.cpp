#include "platform/linux/sampling/mapped_files.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <ranges>

#include "core/calls/probe_code.h"
#include "platform/linux/jit/jit_code.h"
#include "platform/linux/probes/shared_segment.h"

namespace prof::platform {
namespace {

// Copies are kept in memory.
constexpr CopyBudget copy_budget{.each = 64 << 20, .left = 256 << 20};
constexpr std::uint64_t largest_rebuilt_segment = 256 << 20;

std::int64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

Descriptor memory_file() { return Descriptor(memfd_create("prof-module", MFD_CLOEXEC)); }

// A descriptor outlives deletion, but not `cp` over the file.
class OpenFile final : public MappedFile {
 public:
  // Without a descriptor, the file is read at `location`.
  OpenFile(std::string location, Descriptor file)
      : location_(file ? path_of(file) : std::move(location)), file_(std::move(file)) {
    stat(location_.c_str(), &status_);
  }

  std::string location() const override { return location_; }
  std::uint64_t size() const override { return status_.st_size; }

  bool is_unchanged() const override {
    struct stat now{};
    return stat(location_.c_str(), &now) == 0 && now.st_ino == status_.st_ino &&
           modified_ns(now) == modified_ns(status_);
  }

  std::optional<std::string> copy() override {
    if (!file_) return std::nullopt;
    Descriptor copy = memory_file();
    off_t offset = 0;
    if (sendfile(copy.get(), file_.get(), &offset, status_.st_size) != status_.st_size) return std::nullopt;
    const std::array times{status_.st_atim, status_.st_mtim};
    futimens(copy.get(), times.data());
    copy_ = std::move(copy);
    return path_of(copy_);
  }

 private:
  static std::string path_of(const Descriptor& file) { return fmt::format("/proc/{}/fd/{}", getpid(), file.get()); }

  std::string location_;
  Descriptor file_;
  Descriptor copy_;
  struct stat status_{};
};

// Whether the file is the one that was mapped. Overlay file systems give another inode number than the mapping's.
bool is_mapped_file(const struct stat& status, const MemoryRegion& region, std::optional<TimePoint> when) {
  if (!S_ISREG(status.st_mode)) return false;
  const bool is_deleted = without_deleted_mark(region.path) != region.path;
  if (!when) return !is_deleted || status.st_ino == region.inode;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto is_since_mapping = [&](const timespec& stamp) {
    const Nanoseconds time = std::chrono::seconds(stamp.tv_sec) + Nanoseconds(stamp.tv_nsec);
    return time > now - (Clock::now() - *when) && time <= now;
  };
  if (status.st_ino == region.inode) return !is_since_mapping(status.st_mtim);
  return !is_deleted && !is_since_mapping(status.st_ctim);
}

// The inode number that a mapping of this file has, or 0.
std::uint64_t inode_when_mapped(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  void* start = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return 0;
  const std::vector<MemoryRegion> regions =
      read_regions(static_cast<Pid>(getpid())).value_or(std::vector<MemoryRegion>{});
  munmap(start, 1);
  const auto region = std::ranges::find(regions, reinterpret_cast<std::uint64_t>(start), &MemoryRegion::start);
  return region == regions.end() ? 0 : region->inode;
}

// The loaded parts of a file that is out of reach, each at its own offset. That is enough to identify and unwind it.
Descriptor rebuild_from_memory(Pid pid, const MemoryRegion& code) {
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  Descriptor image = memory_file();
  bool has_header = false;
  const std::vector<MemoryRegion> regions = read_regions(pid).value_or(std::vector<MemoryRegion>{});
  // Backwards, because a page that two segments share is unchanged only in the earlier one.
  for (const MemoryRegion& region : std::views::reverse(regions)) {
    if (region.inode != code.inode || region.end - region.start > largest_rebuilt_segment) continue;
    std::string bytes(region.end - region.start, '\0');
    const ssize_t size = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(region.start));
    if (size <= 0 || pwrite(image.get(), bytes.data(), size, static_cast<off_t>(region.file_offset)) != size) continue;
    has_header = has_header || (region.file_offset == 0 && bytes.starts_with(ELFMAG));
  }
  const auto clear = [&](std::size_t offset, std::size_t size) {
    const std::uint64_t zero = 0;
    return pwrite(image.get(), &zero, size, static_cast<off_t>(offset)) > 0;
  };
  // Section headers are not loaded.
  const bool is_whole =
      has_header && clear(offsetof(Elf64_Ehdr, e_shoff), 8) && clear(offsetof(Elf64_Ehdr, e_shnum), 4);
  return is_whole ? std::move(image) : Descriptor();
}

// Every 64-bit process has the same vDSO as prof.
Descriptor copy_own_vdso() {
  const auto* start = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (!start) return {};
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
  Descriptor image = memory_file();
  const std::size_t size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
  return write_all(image.get(), {start, size}) ? std::move(image) : Descriptor();
}

bool is_anonymous(const MemoryRegion& region) {
  return region.inode == 0 || region.path.starts_with("/dev/zero") || region.path.starts_with("/SYSV") ||
         region.path.starts_with("/anon_hugepage") || region.path.starts_with("/memfd:doublemapper");
}

}  // namespace

MappedFiles::MappedFiles(bool asks_runtimes, EventQueue& events)
    : asks_runtimes_(asks_runtimes),
      events_(events),
      probe_code_(std::make_shared<ProbeCode>()),
      copy_budget_(std::make_shared<CopyBudget>(copy_budget)) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  descriptor_limit_ = limit.rlim_max;
  descriptors_left_ = descriptor_limit_ / 4;  // the rest are for their copies, and for sampling threads
}

Mapping MappedFiles::mapping_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> mapped_at) {
  if (JitCode::is_jitdump(region)) {
    jit_code_of(pid)->add_jitdump(region);
    return {region.start, region.end};
  }
  if (auto source = source_of(pid, region, mapped_at))
    return {region.start, region.end, region.file_offset, std::move(source)};
  if (region.path == "[vsyscall]") return {region.start, region.end};
  if (region.path == "[uprobes]" || SharedSegment::is_code_name(region.path))
    return {region.start, region.end, 0, probe_code_};
  return {region.start, region.end, region.start, jit_code_of(pid)};
}

std::shared_ptr<JitCode> MappedFiles::jit_code_of(Pid pid) {
  // A runtime maps code very often, and an ID is not reused within a second.
  JitSource& jit = jit_sources_[pid];
  if (Clock::now() - jit.checked > std::chrono::seconds(1)) {
    const std::uint64_t birth = read_status(pid).value_or(TaskStatus{.start_ticks = jit.birth}).start_ticks;
    const bool is_new = !jit.source || birth != jit.birth;
    jit = {is_new ? std::make_shared<JitCode>(pid, asks_runtimes_) : jit.source, birth, Clock::now()};
  }
  return jit.source;
}

std::shared_ptr<ModuleSource> MappedFiles::source_of(Pid pid, const MemoryRegion& region,
                                                     std::optional<TimePoint> when) {
  const bool is_vdso = region.path == "[vdso]";
  if (!is_vdso && is_anonymous(region)) return nullptr;
  const std::string path(without_deleted_mark(region.path));

  // The target's own root comes first, as it may be in a container. Only root may follow map_files.
  const std::array locations{proc_path(pid, "root" + path), path,
                             proc_path(pid, fmt::format("map_files/{:x}-{:x}", region.start, region.end))};
  for (const std::string& location : locations) {
    struct stat status{};
    if (is_vdso || stat(location.c_str(), &status) != 0 || !is_mapped_file(status, region, when)) continue;
    // The process may have ended, and nothing then tells whether its root was prof's own.
    if (location == path && status.st_ino != region.inode && inode_when_mapped(path) != region.inode) continue;
    const Key key{path, status.st_dev, status.st_ino, status.st_size, modified_ns(status)};
    if (const auto known = sources_.find(key); known != sources_.end()) return known->second;
    Descriptor file(open(location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    // .NET maps its precompiled assemblies, and names their code in its perf map.
    if (std::array<char, 2> magic{};
        pread(file.get(), magic.data(), magic.size(), 0) > 0 && magic == std::array{'M', 'Z'})
      return sources_[key] = nullptr;
    if (file) return sources_[key] = hold(path, location, std::move(file));
  }

  std::shared_ptr<ModuleSource>& source = sources_[{path, is_vdso ? 0 : number(pid), region.inode, -1, 0}];
  if (!source) source = hold(path, "", is_vdso ? copy_own_vdso() : rebuild_from_memory(pid, region));
  return source;
}

std::shared_ptr<ModuleSource> MappedFiles::hold(const std::string& path, const std::string& location, Descriptor file) {
  if (descriptors_left_ == 0) {
    file = {};
    events_.push({{},
                  Noted{fmt::format("the limit of {} open files is too low to hold every module, so some may lack "
                                    "names and callers; raise `ulimit -Hn`",
                                    descriptor_limit_),
                        Noted::Kind::Caveat}});
  } else {
    --descriptors_left_;
  }
  return std::make_shared<HeldModule>(path, std::make_unique<OpenFile>(location, std::move(file)), copy_budget_);
}

}  // namespace prof::platform
