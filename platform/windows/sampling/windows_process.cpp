#include "platform/windows/sampling/windows_process.h"

#include <algorithm>

#include "core/base/text/file_name.h"

namespace prof::platform {

std::string WindowsProcess::name() { return std::string(file_name_of(process_->program_path())); }

std::optional<CpuTime> SnapshotClocks::clock_of(Pid pid) {
  if (snapshot_.empty()) snapshot_ = take_process_snapshot();
  const auto process = std::ranges::find(snapshot_, pid, &SnapshotEntry::pid);
  return process == snapshot_.end() ? std::nullopt : std::optional(process->cpu);
}

std::optional<CpuClocks> WindowsProcess::clocks() {
  const Abilities& abilities = tools_.context->abilities;
  if (abilities.found().is_wine) {
    // A process that is ending is still listed, with no time.
    const std::optional<CpuTime> clock = snapshot_.clock_of(process_->pid());
    if (!clock || clock->total() < last_snapshot_clock_) return std::nullopt;
    last_snapshot_clock_ = clock->total();
    return CpuClocks{*clock};
  }
  FILETIME created{};
  FILETIME ended{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(process_->handle(), &created, &ended, &kernel, &user);
  return CpuClocks{{duration_of(user), duration_of(kernel)}, abilities.cycle_time_of_process(process_->handle())};
}

std::vector<ListedThread> WindowsProcess::list_threads(const std::function<bool(Tid)>& is_known) {
  std::vector<ListedThread> threads;
  for (Handle& handle : process_->open_threads(SuspendableThread::rights)) {
    const Tid tid{GetThreadId(handle.get())};
    if (is_known(tid)) {
      threads.push_back({tid});
    } else if (!handle.is_signalled()) {
      threads.push_back({tid, std::make_unique<SuspendableThread>(process_, tid, std::move(handle), tools_)});
    }
  }
  return threads;
}

ModuleListing WindowsProcess::list_modules() {
  std::optional<std::vector<LoadedImage>> images = process_->images();
  if (!images || images->empty()) return ModulesInFlux{};
  // Each image takes several reads, between which it can be replaced. Its successor is then at the end of the list.
  if (images->back().mark() != process_->last_image_mark()) return ModulesInFlux{};
  images_ = std::move(*images);
  ModuleList list{.program_path = images_.front().path, .mark = images_.back().mark()};
  for (const LoadedImage& image : images_) {
    if (image.signature.empty() || image.path.empty()) continue;                               // it is being unloaded
    const std::uint64_t file_id = std::hash<std::string>()(image.path + image.signature) | 1;  // never 0
    list.regions.push_back({AddressRange::sized(image.base, image.size), file_id, image.path, image.base});
  }
  return list;
}

std::optional<std::string> WindowsProcess::module_mark() {
  std::string mark = process_->last_image_mark();
  return mark.empty() ? std::nullopt : std::optional(std::move(mark));
}

Mapping WindowsProcess::mapping_of(const CodeRegion& region) {
  return files_.mapping_of(*process_, *std::ranges::find(images_, region.range.start, &LoadedImage::base));
}

}  // namespace prof::platform
