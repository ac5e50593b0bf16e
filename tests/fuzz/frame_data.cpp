// A PDB's streams and frame data, and its bytes as a program of that.

#include "symbolize/unwind/pe32/frame_data.h"

#include "symbolize/image/pe_image.h"
#include "symbolize/image/slices.h"
#include "symbolize/unwind/pe32/frame_program.h"
#include "symbolize/unwind/pe32/msf_file.h"
#include "tests/fuzz/fuzz_target.h"

namespace prof::test {

void try_input(std::string_view bytes) {
  rule_of_frame_program(bytes.substr(0, 256), {8, 4, 4});
  const MsfFile file(bytes);
  const PdbReference own{guid_text(file.read(1, 12, 16)), ByteReader(file.read(3, 8, 4)).fixed<std::uint32_t>()};
  const FrameData data(bytes, own);
  for (std::uint64_t address = 0x1000; address < 0x1800; address += 7) data.at(address);
}

}  // namespace prof::test
