#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/record/managed_runtime.h"
#include "symbolize/runtime/dotnet/method_name.h"
#include "symbolize/runtime/dotnet/portable_pdb.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::string_literals;

TEST_CASE("a .NET method's name loses its assemblies, and keeps what tells it from others") {
  const std::string generic = readable_method_name(
      "A.Map`2+Node[[System.Int32, Core],[A.List`1[[System.Byte[], Core]], App]].Add(Int32[,], A.List`1<Int32>)");
  CHECK(generic == "A.Map.Node<System.Int32, A.List<System.Byte[]>>.Add(Int32[,], A.List<Int32>)");
  CHECK(short_name(generic) == "A.Map.Node<>.Add");
  CHECK(short_name(readable_method_name("App+<>c.<Main>b__0_0(Int32)")) == "App.<>c.<Main>b__0_0");
}

// It has two documents, and one method whose sequence points are these.
std::string pdb_with(const std::string& points) {
  const std::string blobs =
      "\0\x03src\x04"
      "a.cs\x03/\x01\x05\x02\0\x05"s +
      static_cast<char>(points.size()) + points;
  ByteWriter tables;
  tables.fixed(std::uint64_t{0});
  tables.fixed(std::uint64_t{3} << 0x30);
  tables.fixed(std::uint64_t{0});
  for (const std::uint32_t rows : {2, 1}) tables.fixed(rows);
  for (const int column : {10, 0, 0, 0, 14, 0, 0, 0, 1, 17}) tables.fixed(static_cast<std::uint16_t>(column));

  ByteWriter file;
  file.bytes("BSJB\1\0\1\0\0\0\0\0\0\0\0\0\0\0\3\0"s);
  std::string streams;
  for (const auto& [name, bytes] :
       {std::pair("#Pdb\0\0\0\0"s, std::string(20, 'i')), {"#~\0\0"s, tables.data()}, {"#Blob\0\0\0"s, blobs}}) {
    constexpr std::size_t headers_size = 64;
    file.fixed(static_cast<std::uint32_t>(headers_size + streams.size()));
    file.fixed(static_cast<std::uint32_t>(bytes.size()));
    file.bytes(name);
    streams += bytes;
  }
  return file.data() + streams;
}

TEST_CASE("a portable PDB's sequence points go back and forth, skip hidden ones, and change documents") {
  const PortablePdb pdb(
      pdb_with("\0"                    // no locals
               "\0\0\5\x81\x2c\1"      // IL 0: line 300
               "\4\0\0"                // IL 4: hidden
               "\2\1\0\x7b\0"          // IL 6: three lines back
               "\0\2"                  // the second document
               "\1\0\1\x80\xc8\0"s));  // IL 7: a hundred lines on
  std::vector<std::array<std::uint32_t, 3>> points;
  for (const auto& point : pdb.sequence_points(0x0600'0001))
    points.push_back({point.il_offset, point.document, point.line});
  CHECK(points == std::vector<std::array<std::uint32_t, 3>>{{0, 1, 300}, {6, 1, 297}, {7, 2, 397}});
  CHECK(pdb.document(1).path == "src/a.cs");
  CHECK(pdb.document(2).path == "a.cs");
  CHECK(pdb.sequence_points(0x0600'0002).empty());
  CHECK_THROWS_AS(pdb.document(3), Error);
}

TEST_CASE("a portable PDB that is cut anywhere is refused") {
  const std::string whole = pdb_with("\0\0\0\5\1\1"s);
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK_THROWS_AS(PortablePdb(whole.substr(0, size)), Error);
}

TEST_CASE("a target's library needs Microsoft's signature unless prof has no more rights than the target") {
  const ProcessRights ordinary{"me", 0x2000};
  const ProcessRights elevated{"me", 0x3000, true};
  CHECK_FALSE(has_more_rights(ordinary, ordinary));
  CHECK_FALSE(has_more_rights(ordinary, elevated));
  CHECK_FALSE(has_more_rights(elevated, elevated));
  CHECK(has_more_rights(elevated, ordinary));
  CHECK(has_more_rights(elevated, ProcessRights{"a service", 0x4000, true}));
  CHECK(has_more_rights(ordinary, ProcessRights{"me", 0x1000}));
  CHECK(has_more_rights(ordinary, ProcessRights{"me", 0x2000, false, true}));
  CHECK(has_more_rights(elevated, ProcessRights{"me", 0x3000, true, false, true}));
  CHECK(has_more_rights(ordinary, std::nullopt));
}

}  // namespace
}  // namespace prof::test
