#pragma once

#include <string>

#include "symbolize/image/elf_image.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/locate/search.h"

// The one thing to do for better names, in the terms of the binary's own toolchain, once a search has ended.
// Advice that the search already gave stands. The binary is null if it was not found.
namespace prof {

std::string elf_advice(const Search& search, const ModuleNames& names, const ElfImage* binary);
std::string pe_advice(const Search& search, const ModuleNames& names, const PeImage* binary);

inline constexpr const char* dotnet_advice =
    "it is .NET code, which only its runtime can name, while it is recorded; what is left has no method of its own";

}  // namespace prof
