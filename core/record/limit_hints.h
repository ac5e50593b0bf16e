#pragma once

namespace prof {

// The next step after EMFILE. It names the hard limit, as a recording has already raised the soft one to that.
inline constexpr const char* open_files_hint = "raise the hard limit on open files, which `ulimit -Hn` shows";

}  // namespace prof
