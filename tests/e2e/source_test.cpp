// Which source files go into a page, who can read the page, and source in other encodings.

#include <unistd.h>

#include <filesystem>

#include "core/store/reader.h"
#include "tests/e2e/built_library.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

// Builds and records a copy of the plugin, src/p.cpp, with this comment on its hottest line. GCC writes no checksums.
void record_copy(const Workbench& bench, const std::string& comment = "the line of six") {
  const std::string usual = "the line of six";
  std::string source = read_text(source_path("tests/workloads/plugin.cpp"));
  fs::create_directory(bench / "src");
  write_text(bench / "src/p.cpp", source.replace(source.find(usual), usual.size(), comment));
  build(bench, std::string(R"(source="-O2 -g -I$0 $PWD/src/p.cpp"; )") + (bench.is_wine() ? "mingw" : "gnu"));
  bench.output(Arguments{"record", "--"} + bench.host_for_prof({"load", load_path(bench), "run", "0.3"}));
}

struct ExportedPage {
  std::string data;  // unpacked
  std::string notes;
};

ExportedPage export_page(const Workbench& bench, const Arguments& options = {}) {
  const Outcome outcome = bench.run_prof(Arguments{"export", "--format", "html", "-o", "page.html"} + options);
  REQUIRE(outcome.status == 0);
  const char* unpack = R"(sed -n 's/^<script id="data"[^>]*>\([^<]*\).*/\1/p' page.html | base64 -d | gzip -d)";
  return {output_of({"sh", "-c", unpack}, bench.path()), outcome.err};
}

// Writes forged.data: the recording, with another file in place of src/p.cpp.
void forge(const Workbench& bench, const SourceFile& other) {
  Profile profile = store::read(bench / "prof.data").profile;
  for (auto& [module, symbols] : profile.symbols) {
    for (const SourceFileId id : symbols.files.ids()) {
      if (symbols.files[id].path.ends_with("src/p.cpp")) symbols.files[id] = other;
    }
  }
  write_text(bench / "forged.data", recording_of(profile));
}

std::string lines_of(const std::string& text) {
  std::string lines;
  for (int line = 0; line < 40; ++line) lines += text + '\n';
  return lines;
}

ON_BOTH_SYSTEMS("the page holds and lists the source of one's own recording, and of another's only by --source-path") {
  record_copy(bench);
  const ExportedPage own = export_page(bench);
  CHECK_THAT(own.data, Contains("the line of six"));
  CHECK_THAT(own.notes, Contains("holds source code") && Contains("src/p.cpp: you recorded it on this machine"));
  const ExportedPage bare = export_page(bench, {"--no-source"});
  CHECK_THAT(bare.data, !Contains("the line of six"));
  CHECK_THAT(bare.notes, !Contains("source"));

  fs::remove(bench / binary_in(bench));
  const ExportedPage foreign = export_page(bench);
  CHECK_THAT(foreign.data, !Contains("the line of six"));
  CHECK_THAT(foreign.notes, Contains("--source-path") && Contains("src/p.cpp: the recorded build of"));
  const ExportedPage vouched = export_page(bench, {"--source-path", "src"});
  CHECK_THAT(vouched.data, Contains("the line of six"));
  CHECK_THAT(vouched.notes, Contains("p.cpp: it is under --source-path"));
}

ON_BOTH_SYSTEMS("a forged recording gets no file into the page") {
  record_copy(bench);
  const std::string secret = lines_of("a secret");
  for (const char* name : {"notes.txt", "src/.env"}) write_text(bench / name, secret);
  write_text(bench / "src/server.key", "-----BEGIN MADE-UP KEY-----\n" + secret);
  std::vector<SourceFile> forgeries{
      {bench / "notes.txt"}, {bench / "notes.txt", ChecksumKind::Md5, std::string(32, '0')},
      {"../notes.txt"},      {R"(C:\build\..\notes.txt)"},
      {"/build/.env"},       {"/build/server.key"}};
  // Wine hides a symbolic link from the program, which takes it for the file.
  if (!bench.is_wine()) {
    fs::create_symlink("../notes.txt", bench / "src/link.cpp");
    forgeries.push_back({"/build/link.cpp"});
  }
  for (const SourceFile& forgery : forgeries) {
    CAPTURE(forgery.path);
    forge(bench, forgery);
    const ExportedPage page = export_page(bench, {"forged.data", "--source-path", "src"});
    CHECK_THAT(page.data, !Contains("a secret"));
    CHECK_THAT(page.notes, Contains("leaves out 1 file"));
  }

  // Whoever knows a file's checksum has the file.
  forge(bench, {bench / "notes.txt", ChecksumKind::Md5, output_of({"md5sum", bench / "notes.txt"}).substr(0, 32)});
  const ExportedPage page = export_page(bench, {"forged.data"});
  CHECK_THAT(page.data, Contains("a secret"));
  CHECK_THAT(page.notes, Contains("notes.txt: its checksum matches"));
}

ON_BOTH_SYSTEMS("another user's recording vouches for no source") {
  need_root("giving a file to another user");
  record_copy(bench);
  REQUIRE(chown((bench / "prof.data").c_str(), 65534, 65534) == 0);
  const ExportedPage page = export_page(bench);
  CHECK_THAT(page.data, !Contains("the line of six"));
  CHECK_THAT(page.notes, Contains("src/p.cpp: the recording is not a file of yours"));
}

ON_BOTH_SYSTEMS("the page gets the recording's file mode") {
  write_text(bench / "prof.data", recording_of(profile_of({{"main", 5}})));
  // Wine turns a mode into an access control list and back, and on the way gives the user's group what the user has.
  const int kept_bits = bench.is_wine() ? 0606 : 0777;
  for (const int mode : {0664, 0640, 0600}) {
    fs::permissions(bench / "prof.data", static_cast<fs::perms>(mode));
    export_page(bench, {"--no-source"});
    CHECK((static_cast<int>(fs::status(bench / "page.html").permissions()) & kept_bits) == (mode & kept_bits));
  }
}

ON_BOTH_SYSTEMS("source that is not UTF-8 is escaped until --source-encoding names its encoding") {
  record_copy(bench,
              "\x93"
              "caf\xe9\x94 \x80");
  const std::string line = std::to_string(line_with("tests/workloads/plugin.cpp", "the line of six"));
  const Outcome unnamed = bench.run_prof({"annotate", "six"});
  CHECK_THAT(unnamed.out, Contains(line + R"(    BURN(SIX * unit);  // \x93caf\xe9\x94 \x80)"));
  CHECK_THAT(unnamed.err, Contains("first on line " + line) && Contains("--source-encoding"));
  CHECK_THAT(export_page(bench).notes, Contains("--source-encoding"));

  const Arguments named{"--source-encoding", "windows-1252"};
  const Outcome outcome = bench.run_prof(Arguments{"annotate", "six"} + named);
  CHECK_THAT(outcome.out, Contains("// “café” €"));
  CHECK_THAT(outcome.err, !Contains("encoding"));
  CHECK_THAT(export_page(bench, named).data, Contains("// “café” €"));

  const Outcome unknown = bench.run_prof({"annotate", "six", "--source-encoding", "klingon"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, Contains("no encoding called 'klingon'"));
}

}  // namespace
}  // namespace prof::test
