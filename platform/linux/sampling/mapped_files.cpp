#include "platform/linux/sampling/mapped_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/calls/probe_code.h"
#include "platform/known_work.h"
#include "platform/linux/jit/jit_code.h"
#include "platform/linux/probes/shared_segment.h"
#include "platform/linux/sampling/memory_images.h"
#include "platform/linux/sampling/moved_code.h"

namespace prof::platform {
namespace {

// Copies are kept in memory.
constexpr CopyBudget copy_budget{.each = 64 << 20, .left = 256 << 20};

std::int64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/{}/fd/{}", getpid(), file.get()); }

// A descriptor outlives deletion, but not `cp` over the file.
class OpenFile final : public MappedFile {
 public:
  // Without a descriptor, the file is read at `location`. The root may be null.
  OpenFile(std::string location, Descriptor file, std::shared_ptr<const Descriptor> root,
           std::shared_ptr<const DescriptorShortage> shortage)
      : location_(file ? path_of(file) : std::move(location)),
        file_(std::move(file)),
        root_(std::move(root)),
        shortage_(std::move(shortage)) {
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

  std::unique_ptr<MappedFile> open_other(const std::string& path) const override {
    const std::string location = root_ ? path_of(*root_) + path : path;
    if (struct stat status{}; shortage_->has_begun || stat(location.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      return nullptr;
    Descriptor file(open(location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    return std::make_unique<OpenFile>(location, std::move(file), root_, shortage_);
  }

  void describe(HeldFiles& files) const override {
    if (root_) files.root = path_of(*root_);
    if (shortage_->has_begun) files.advice = shortage_->advice;
  }

 private:
  std::string location_;
  Descriptor file_;
  std::shared_ptr<const Descriptor> root_;
  std::shared_ptr<const DescriptorShortage> shortage_;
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
  const std::vector<MemoryRegion> regions = read_regions(own_pid()).value_or(std::vector<MemoryRegion>{});
  munmap(start, 1);
  const auto region = std::ranges::find(regions, reinterpret_cast<std::uint64_t>(start), &MemoryRegion::start);
  return region == regions.end() ? 0 : region->inode;
}

// What tells one view of the file system from another. It is all zero for a process that has gone.
std::array<std::uint64_t, 3> view_of(Pid pid) {
  struct stat mounts{};
  struct stat root{};
  if (stat(proc_path(pid, "ns/mnt").c_str(), &mounts) != 0 || stat(proc_path(pid, "root").c_str(), &root) != 0)
    return {};
  return {mounts.st_ino, root.st_dev, root.st_ino};
}

bool is_anonymous(const MemoryRegion& region) {
  return region.inode == 0 || region.path.starts_with("/dev/zero") || region.path.starts_with("/SYSV") ||
         region.path.starts_with("/anon_hugepage") || region.path.starts_with("/memfd:doublemapper");
}

}  // namespace

MappedFiles::MappedFiles(bool asks_runtimes, EventQueue& events)
    : asks_runtimes_(asks_runtimes),
      events_(events),
      own_view_(view_of(own_pid())),
      probe_code_(std::make_shared<ProbeCode>()),
      copy_budget_(std::make_shared<CopyBudget>(copy_budget)) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  descriptor_limit_ = limit.rlim_max;
  shortage_->advice = fmt::format(
      "the limit of {} open files is too low to hold every module, so some may lack names and callers; raise `ulimit "
      "-Hn`",
      descriptor_limit_);
}

Mapping MappedFiles::mapping_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> mapped_at) {
  if (JitCode::is_jitdump(region)) {
    jit_code_of(pid)->add_jitdump(region);
    return {region.start, region.end};
  }
  if (auto source = source_of(pid, region, mapped_at)) {
    if (const auto jit = jit_sources_.find(pid); jit != jit_sources_.end()) jit->second.file_regions.reset();
    return {region.start, region.end, region.file_offset, std::move(source)};
  }
  if (region.path == "[vsyscall]") return {region.start, region.end};
  if (region.path == "[uprobes]" || SharedSegment::is_code_name(region.path))
    return {region.start, region.end, 0, probe_code_};
  std::shared_ptr<JitCode> jit_code = jit_code_of(pid);
  if (const std::optional<MemoryRegion> origin = origin_of_moved_code(pid, region, file_regions_of(pid))) {
    if (auto source = source_of(pid, *origin, {}))
      return {region.start, region.end, origin->file_offset, std::move(source)};
  }
  return {region.start, region.end, region.start, std::move(jit_code)};
}

const std::vector<MemoryRegion>& MappedFiles::file_regions_of(Pid pid) {
  std::optional<std::vector<MemoryRegion>>& regions = jit_sources_[pid].file_regions;
  if (!regions) {
    regions = read_regions(pid).value_or(std::vector<MemoryRegion>{});
    std::erase_if(*regions, is_anonymous);
  }
  return *regions;
}

std::shared_ptr<JitCode> MappedFiles::jit_code_of(Pid pid) {
  if (jit_sources_.size() > 2 * jit_sources_kept_) forget_ended_jit_sources();
  // A runtime maps code very often, and an ID is not reused within a second.
  JitSource& jit = jit_sources_[pid];
  if (Clock::now() - jit.checked > std::chrono::seconds(1)) {
    const std::uint64_t birth = read_status(pid).value_or(TaskStatus{.start_ticks = jit.birth}).start_ticks;
    const bool is_new = !jit.source || birth != jit.birth;
    if (is_new) jit = {std::make_shared<JitCode>(pid, asks_runtimes_), birth};
    jit.checked = Clock::now();
  }
  return jit.source;
}

void MappedFiles::forget_ended_jit_sources() {
  // The records of a process that has ended can still be on their way.
  const TimePoint long_ago = Clock::now() - std::chrono::seconds(2);
  std::erase_if(jit_sources_,
                [&](const auto& entry) { return entry.second.checked < long_ago && !read_status(entry.first); });
  jit_sources_kept_ = jit_sources_.size();
}

std::shared_ptr<const Descriptor> MappedFiles::foreign_root_of(Pid pid) {
  const View view = view_of(pid);
  if (view == own_view_ || view == View{}) return nullptr;
  std::erase_if(roots_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Descriptor> root = roots_[view].lock();
  if (!root) root = std::make_shared<Descriptor>(open(proc_path(pid, "root").c_str(), O_PATH | O_CLOEXEC));
  roots_[view] = root;
  return *root ? root : nullptr;
}

std::shared_ptr<ModuleSource> MappedFiles::source_of(Pid pid, const MemoryRegion& region,
                                                     std::optional<TimePoint> when) {
  const bool is_vdso = region.path == "[vdso]";
  if (is_vdso && region.end <= end_of_32_bit_addresses) return vdso_of_32_bit(pid, region);
  if (!is_vdso && is_anonymous(region)) return nullptr;
  const std::string path(without_deleted_mark(region.path));

  // The target's own root comes first, as it may be in a container. Only root may follow map_files.
  const std::array locations{proc_path(pid, "root" + path), path,
                             proc_path(pid, fmt::format("map_files/{:x}-{:x}", region.start, region.end))};
  for (const std::string& location : locations) {
    struct stat status{};
    if (is_vdso || stat(location.c_str(), &status) != 0 || !is_mapped_file(status, region, when)) continue;
    // The process may have ended, and nothing then tells whether its root was prof's own.
    const bool is_unconfirmed = location == path && status.st_ino != region.inode;
    const Key key{path, status.st_dev, status.st_ino, status.st_size, modified_ns(status), region.inode};
    if (std::shared_ptr<ModuleSource> known = sources_.find(key)) return known;
    if (is_unconfirmed && inode_when_mapped(path) != region.inode) continue;
    Descriptor file(open(location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!file && errno != EMFILE) continue;
    // .NET maps its precompiled assemblies, and names their code in its perf map.
    if (std::array<char, 2> magic{};
        pread(file.get(), magic.data(), magic.size(), 0) > 0 && magic == std::array{'M', 'Z'})
      return nullptr;
    return sources_.add(key, hold(pid, path, location, std::move(file)));
  }

  const Key key{path, is_vdso ? 0 : number(pid), 0, -1, 0, region.inode};
  if (std::shared_ptr<ModuleSource> known = sources_.find(key)) return known;
  return sources_.add(key, hold(pid, path, "", is_vdso ? copy_own_vdso() : rebuild_from_memory(pid, region)));
}

std::shared_ptr<ModuleSource> MappedFiles::vdso_of_32_bit(Pid pid, const MemoryRegion& region) {
  if (vdso_of_32_bit_) return vdso_of_32_bit_;
  errno = 0;
  Descriptor image = copy_vdso(pid, region);
  if (image) return vdso_of_32_bit_ = hold(pid, region.path, "", std::move(image));
  if (errno == EACCES || errno == EPERM) {
    events_.push({{},
                  Noted{"the system calls of 32-bit code have no callers, as prof may not read the vDSO from the "
                        "process: launch it with prof, or use sudo",
                        Noted::Kind::Caveat}});
  }
  return hold(pid, region.path, "", {});
}

// The location is empty for a file that has none, and the file if no descriptor was left to open that with.
std::shared_ptr<ModuleSource> MappedFiles::hold(Pid pid, const std::string& path, std::string location,
                                                Descriptor file) {
  std::shared_ptr<const Descriptor> root = foreign_root_of(pid);
  // The other descriptors are for the files' copies and tables, and for sampling threads.
  if (!sources_.has_fewer_than(descriptor_limit_ / 4) || (!file && !location.empty())) {
    file = {};
    if (location.ends_with(path) && view_of(pid) == own_view_) location = path;  // which outlasts the process
    if (!shortage_->has_begun.exchange(true)) events_.push({{}, Noted{shortage_->advice, Noted::Kind::Caveat}});
  }
  return std::make_shared<HeldModule>(
      path, std::make_unique<OpenFile>(std::move(location), std::move(file), std::move(root), shortage_), copy_budget_);
}

}  // namespace prof::platform
