#pragma once

#include <functional>
#include <memory>
#include <string>

#include "symbolize/locate/module_names.h"

namespace prof {

// Throws Error for a file that is not of the kind wanted.
using OpenImage = std::function<std::shared_ptr<const Image>(const std::string& path)>;

// Seeks the module's own binary where the recorder holds it, at its recorded path, and in the user's folders.
// The first with the module's identity becomes names.binary, and what `open` returned last is that image.
void find_binary(const SymbolRequest& request, const OpenImage& open, ModuleNames& names);

// The paths at which .gnu_debuglink can lead to a debug file, in the order to try them.
std::vector<std::string> debug_link_paths(const SymbolRequest& request);

}  // namespace prof
