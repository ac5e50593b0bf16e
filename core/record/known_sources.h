#pragma once

#include <map>
#include <memory>

#include "core/record/module_source.h"

namespace prof {

// Lets a sampler give the same ModuleSource for every mapping of one file, without keeping it alive. The recorder
// decides how long each lives, so a host that loads new files without end does not fill prof's memory.
template <class Key>
class KnownSources {
 public:
  // Null if there is none.
  std::shared_ptr<ModuleSource> find(const Key& key) const {
    const auto known = sources_.find(key);
    return known == sources_.end() ? nullptr : known->second.lock();
  }

  std::shared_ptr<ModuleSource> add(const Key& key, std::shared_ptr<ModuleSource> source) {
    if (sources_.size() > 2 * last_live_) count_live();
    sources_[key] = source;
    return source;
  }

  bool has_fewer_than(std::size_t count) { return sources_.size() < count || count_live() < count; }

 private:
  std::size_t count_live() {
    std::erase_if(sources_, [](const auto& entry) { return entry.second.expired(); });
    return last_live_ = sources_.size();
  }

  std::map<Key, std::weak_ptr<ModuleSource>> sources_;
  std::size_t last_live_ = 0;
};

}  // namespace prof
