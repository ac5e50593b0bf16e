#pragma once

#include <string_view>

#include "core/profile/profile.h"

namespace prof {

struct CutExplanation {
  std::string_view key;  // in JSON
  std::string_view cause;
  std::string_view cure;
};

CutExplanation explain_cut(CutReason reason, const RecordingInfo& info);

}  // namespace prof
