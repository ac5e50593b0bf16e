#include "platform/windows/sampling/windows_process.h"

#include <algorithm>

#include "core/base/text/file_name.h"

namespace prof::platform {

std::string WindowsProcess::name() { return std::string(file_name_of(process_.program_path())); }

std::optional<CpuTime> WindowsProcess::cpu_clock() {
  // Wine gives the caller's own times, whichever process is asked about.
  static const bool is_trusted = !is_wine();
  if (!is_trusted) return std::nullopt;
  FILETIME created{};
  FILETIME ended{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(process_.handle(), &created, &ended, &kernel, &user);
  return CpuTime{duration_of(user), duration_of(kernel)};
}

std::vector<ListedThread> WindowsProcess::list_threads(const std::function<bool(Tid)>& is_known) {
  std::vector<ListedThread> threads;
  for (Handle& handle : process_.open_threads(SuspendableThread::access)) {
    const Tid tid{GetThreadId(handle.get())};
    if (is_known(tid)) {
      threads.push_back({tid});
    } else if (!handle.is_signalled()) {
      threads.push_back({tid, std::make_unique<SuspendableThread>(process_, tid, std::move(handle), context_)});
    }
  }
  return threads;
}

ModuleListing WindowsProcess::list_modules() {
  std::optional<std::vector<LoadedImage>> images = process_.images();
  if (!images || images->empty()) return ModulesInFlux{};
  images_ = std::move(*images);
  ModuleList list{images_.front().path};
  for (const LoadedImage& image : images_) {
    const std::uint64_t file_id = std::hash<std::string>()(image.path + image.signature) | 1;  // never 0
    list.regions.push_back({AddressRange::sized(image.base, image.size), file_id, image.path});
  }
  return list;
}

std::optional<std::string> WindowsProcess::module_mark() {
  std::string mark = process_.last_image_mark();
  return mark.empty() ? std::nullopt : std::optional(std::move(mark));
}

Mapping WindowsProcess::mapping_of(const CodeRegion& region) {
  return files_.mapping_of(process_, *std::ranges::find(images_, region.range.start, &LoadedImage::base));
}

}  // namespace prof::platform
