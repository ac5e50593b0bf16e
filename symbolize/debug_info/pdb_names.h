#pragma once

#include <memory>

#include "symbolize/debug_info/name_source.h"
#include "symbolize/debug_info/pdb_file.h"
#include "symbolize/image/pe_image.h"

namespace prof {

// A PDB's functions, inlined calls and lines, read one object file at a time as addresses need them.
// `publics` has the mangled names, which tell a C++ function's parameters. A damaged object just has no names.
// Labels name the static functions of hand-written code. The binary, which may be null, tells those from local labels.
std::unique_ptr<NameSource> read_pdb(std::shared_ptr<const PdbFile> file, std::shared_ptr<const SymbolTable> publics,
                                     std::shared_ptr<const PeImage> binary);

}  // namespace prof
