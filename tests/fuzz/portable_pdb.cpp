// A .NET assembly's PDB, and the name that its runtime gives a method.

#include "symbolize/runtime/dotnet/portable_pdb.h"

#include "symbolize/runtime/dotnet/method_name.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  readable_method_name(bytes);
  const PortablePdb pdb{std::string(bytes)};
  for (std::uint32_t token = 0x0600'0001; token < 0x0600'0010; ++token) {
    for (const PortablePdb::SequencePoint& point : pdb.sequence_points(token)) pdb.document(point.document);
  }
}
