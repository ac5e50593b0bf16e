#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/profile/profile.h"

namespace prof::store {

struct Recording {
  Profile profile;
  std::vector<std::string> warnings;  // what was lost from a damaged or unfinished file; empty for a whole one
  std::uint32_t next_sequence = 0;    // for a chunk that is added
};

// Both keep every whole chunk of a damaged recording. They throw Error for what is no recording, or too new a one.
Recording read(const std::string& path);
Recording parse(std::string_view bytes, const std::string& name);

// A recording's bytes, once its header has passed.
std::string read_bytes(const std::string& path);

}  // namespace prof::store
