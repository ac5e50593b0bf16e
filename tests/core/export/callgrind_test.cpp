#include <map>

#include "core/base/text/file_name.h"
#include "core/base/text/split.h"
#include "core/export/formats.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

// Reads a file by KCachegrind's rules. It binds a function's ID to the object and file of its first use, and takes
// functions for one if their names, and their files' and objects' names without folders, are the same.
class Reader {
 public:
  explicit Reader(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) read(line);
  }

  // In milliseconds, by "OBJECT FILE FUNCTION". A call is "CALLER -> CALLEE".
  std::map<std::string, long> self;
  std::map<std::string, long> calls;
  std::map<std::string, std::string> objects;  // by ID

 private:
  using Names = std::map<std::string, std::string>;

  static std::string expand(Names& names, std::string_view compressed, const std::string& prefix = "") {
    const std::size_t end = compressed.find(')') + 1;
    const std::string id(compressed.substr(0, end));
    if (end < compressed.size()) REQUIRE(names.emplace(id, prefix + std::string(compressed.substr(end + 1))).second);
    return names.at(id);
  }

  void read(std::string_view line) {
    const std::string_view key = line.substr(0, line.find('='));
    const std::string_view value = line.substr(line.find('=') + 1);
    if (key == "ob" || key == "cob") {
      object_ = file_name_of(expand(objects, value));
    } else if (key == "fl" || key == "fi" || key == "cfi") {
      file_ = file_name_of(expand(files_, value));
    } else if (key == "fn" || key == "cfn") {
      (key == "fn" ? function_ : callee_) = expand(functions_, value, object_ + ' ' + file_ + ' ');
    } else if (!line.empty() && line[0] >= '0' && line[0] <= '9') {
      const long milliseconds = static_cast<long>(std::stoll(std::string(line.substr(line.find(' ')))) / 1'000'000);
      (callee_.empty() ? self[function_] : calls[function_ + " -> " + callee_]) += milliseconds;
      callee_.clear();
    }
  }

  Names files_;
  Names functions_;
  std::string object_;
  std::string file_;
  std::string function_;
  std::string callee_;
};

using Times = std::map<std::string, long>;

Reader read_export(const Profile& profile) { return Reader(to_callgrind(Selection(profile, {})).bytes); }

TEST_CASE("callgrind keeps namesakes of different modules apart") {
  const Reader file = read_export(profile_of({{"main;liba.so!init", 30}, {"main;libb.so!init", 10}}));
  CHECK(file.self == Times{{"liba.so liba.so.cpp init", 30}, {"libb.so libb.so.cpp init", 10}});
  CHECK(file.calls == Times{{"host host.cpp main -> liba.so liba.so.cpp init", 30},
                            {"host host.cpp main -> libb.so libb.so.cpp init", 10}});
}

TEST_CASE("callgrind keeps a module's static namesakes apart, and a function from its inlined copies") {
  Profile profile = profile_of({{"main;step", 30}, {"main;twin", 10}, {"main>step", 5}});
  ModuleSymbols& symbols = profile.symbols.at(ModuleId{});
  Symbol& twin = symbols.symbols[SymbolId{2}];
  twin.name = "step";
  twin.file = symbols.files.add({GENERATE("/src/other.cpp", "/src/other/host.cpp")});
  std::vector<long> times;
  for (const auto& [name, time] : read_export(profile).self) times.push_back(time);
  CHECK_THAT(times, UnorderedEquals<long>({30, 10, 5}));
}

TEST_CASE("callgrind keeps apart two modules of one name") {
  Profile profile = profile_of({{"main;a!work", 30}, {"main;b!work", 10}});
  for (const ModuleId id : {ModuleId{1}, ModuleId{2}}) profile.symbols.at(id).files[SourceFileId{}].path = "/src/x.c";
  profile.modules[ModuleId{1}] = {ElfOrigin{.build_id = "aaaaaaaa"}, "/old/libx.so"};

  SECTION("in different folders") {
    profile.modules[ModuleId{2}] = {ElfOrigin{.build_id = "bbbbbbbb"}, "/new/libx.so"};
    CHECK(read_export(profile).self ==
          Times{{"libx.so x.c work (in old/libx.so)", 30}, {"libx.so x.c work (in new/libx.so)", 10}});
  }
  SECTION("that were built to one path") {
    profile.modules[ModuleId{2}] = {ElfOrigin{.build_id = "bbbbbbbb"}, "/old/libx.so"};
    const Reader file = read_export(profile);
    CHECK(file.self == Times{{"libx.so@aaaaaa x.c work (in libx.so@aaaaaa)", 30},
                             {"libx.so@bbbbbb x.c work (in libx.so@bbbbbb)", 10}});
    CHECK(file.objects.at("(2)") == "/old/libx.so@aaaaaa");
  }
}

}  // namespace
}  // namespace prof::test
