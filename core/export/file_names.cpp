#include "core/export/file_names.h"

#include <algorithm>
#include <array>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

// Both lists are separated by spaces.
struct Convention {
  std::string_view globs;
  std::string_view formats;
};

// The first that matches counts.
constexpr std::array conventions{
    Convention{"*.svg", "svg"},
    Convention{"*.html *.htm", "html"},
    Convention{"*.pb.gz *.pb *.pprof *.pprof.gz", "pprof"},
    Convention{"*.speedscope *speedscope.json", "speedscope"},
    Convention{"*speedscope.json.gz", ""},  // that format is not written compressed
    Convention{"*.firefox *firefox.json *.json.gz", "firefox"},
    Convention{"*.folded *.collapsed *folded.txt *collapsed.txt", "folded"},
    Convention{"*.gprof-cc *gprof-cc.txt", "gprof-cc"},
    Convention{"*.gprof *gprof.txt", "gprof"},
    Convention{"*.json", "firefox speedscope"},
    Convention{"*.txt", "folded gprof gprof-cc"},
    Convention{"*.gmon *gmon.out gmon.out.* gmon.sum", "gmon"},
    Convention{"*.callgrind *callgrind.out callgrind.out.* cachegrind.out cachegrind.out.*", "callgrind"},
    Convention{"*.out", "callgrind gmon"},
    Convention{"*.gz", "firefox pprof"},
};

}  // namespace

std::vector<std::string> formats_for_file(std::string_view path) {
  const std::string name = lower_case(file_name_of(path));
  const auto matches = [&](std::string_view glob) { return matches_glob(name, glob); };
  for (const Convention& convention : conventions) {
    if (std::ranges::none_of(split(convention.globs, ' '), matches)) continue;
    if (convention.formats.empty()) break;
    const std::vector<std::string_view> formats = split(convention.formats, ' ');
    return {formats.begin(), formats.end()};
  }
  return {};
}

}  // namespace prof
