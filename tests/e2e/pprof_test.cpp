// The pprof export, against what Parca and Pyroscope demand of a profile. picture_test.cpp has Go's reader.

#include <protozero/pbf_reader.hpp>

#include <filesystem>
#include <map>

#include "core/base/text/printable.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

// A protobuf message, by the numbers of its fields.
class Message {
 public:
  explicit Message(const std::string& bytes) {
    for (protozero::pbf_reader reader(bytes); reader.next();) {
      const auto field = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        numbers_[field] = reader.get_uint64();
      } else {
        bytes_[field].push_back(reader.get_bytes());
      }
    }
  }

  std::uint64_t number(unsigned field) const { return numbers_.contains(field) ? numbers_.at(field) : 0; }
  std::vector<std::string> strings(unsigned field) const {
    return bytes_.contains(field) ? bytes_.at(field) : std::vector<std::string>();
  }
  std::vector<Message> messages(unsigned field) const {
    const std::vector<std::string> all = strings(field);
    return {all.begin(), all.end()};
  }
  std::vector<std::uint64_t> packed(unsigned field) const {
    const std::string& bytes = bytes_.at(field).at(0);
    std::vector<std::uint64_t> values;
    for (const char *at = bytes.data(), *end = at + bytes.size(); at != end;)
      values.push_back(protozero::decode_varint(&at, end));
    return values;
  }

 private:
  std::map<unsigned, std::uint64_t> numbers_;
  std::map<unsigned, std::vector<std::string>> bytes_;
};

// The numbers are those of profile.proto.
struct Pprof {
  explicit Pprof(const Message& profile)
      : sample_types(profile.messages(1)),
        samples(profile.messages(2)),
        mappings(profile.messages(3)),
        locations(profile.messages(4)),
        functions(profile.messages(5)),
        strings(profile.strings(6)),
        time_ns(profile.number(9)),
        duration_ns(profile.number(10)) {}

  std::string main_program() const { return strings.at(mappings.at(0).number(5)); }

  std::vector<Message> sample_types, samples, mappings, locations, functions;
  std::vector<std::string> strings;
  std::uint64_t time_ns, duration_ns;
};

void check_tables(const Pprof& file) {
  REQUIRE(file.strings.at(0).empty());
  for (const std::string& text : file.strings) REQUIRE(printable(text) == text);
  for (const auto* table : {&file.mappings, &file.locations, &file.functions}) {
    for (std::uint64_t id = 0; const Message& entry : *table) REQUIRE(entry.number(1) == ++id);
  }
  const auto require_strings = [&](const std::vector<Message>& table, std::initializer_list<unsigned> fields) {
    for (const Message& entry : table) {
      for (const unsigned field : fields) REQUIRE(entry.number(field) < file.strings.size());
    }
  };
  require_strings(file.mappings, {5, 6});
  require_strings(file.functions, {2, 3, 4});
  for (const Message& type : file.sample_types) REQUIRE_THAT(file.strings.at(type.number(1)), !Contains("-"));
}

void check_references(const Pprof& file) {
  const auto is_in = [](std::uint64_t id, const std::vector<Message>& table) { return id >= 1 && id <= table.size(); };
  for (const Message& location : file.locations) {
    REQUIRE(location.number(2) <= file.mappings.size());
    for (const Message& line : location.messages(4)) REQUIRE(is_in(line.number(1), file.functions));
  }
  for (const Message& sample : file.samples) {
    REQUIRE(sample.packed(2).size() == file.sample_types.size());
    for (const std::uint64_t id : sample.packed(1)) REQUIRE(is_in(id, file.locations));
    for (const Message& label : sample.messages(3)) {
      REQUIRE_THAT(file.strings.at(label.number(1)), Matches("[a-z]+"));
      REQUIRE_FALSE(file.strings.at(label.number(2)).empty());
    }
  }
}

Pprof checked_export(const Workbench& bench, const Arguments& options = {}) {
  bench.output(Arguments{"export", "-o", "p.pb.gz"} + options);
  const Pprof file{Message(output_of({"gzip", "-dc", "p.pb.gz"}, bench.path()))};
  check_tables(file);
  check_references(file);
  return file;
}

ON_BOTH_SYSTEMS("a pprof export is valid for Parca and Pyroscope, and starts with the main program") {
  bench.record({"load", bench.plugin(), "run", "0.3"});
  for (const Arguments& filter : {Arguments{}, Arguments{"--module", bench.plugin_name()}}) {
    CAPTURE(filter);
    CHECK_THAT(checked_export(bench, filter).main_program(), EndsWith(bench.is_wine() ? "host.exe" : "/host"));
  }
}

TEST_CASE("the pprof export of every released recording is valid for Parca and Pyroscope") {
  const Workbench bench;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/fixtures"))) {
    const std::filesystem::path& file = entry.path();
    CAPTURE(file);
    if (file.extension() == ".data") CHECK_FALSE(checked_export(bench, {file}).samples.empty());
  }
}

TEST_CASE("a pprof export has its IDs in order wherever a cut stack comes, and names a program that no sample saw") {
  const Workbench bench;
  write_text(bench / "prof.data",
             recording_of(profile_of({{"...;libfoo.so!f", 1}, {"worker@libfoo.so!g;libbar.so!caf\xe9", 1}})));
  const Pprof file = checked_export(bench);
  CHECK(file.locations.size() == 4);
  CHECK(file.main_program() == "host");
}

TEST_CASE("a pprof export has the time and duration of its range, and one sample for stacks that look alike") {
  const Workbench bench;
  write_text(bench / "prof.data", recording_of(profile_of({{"a;libfoo.so!f", 500}, {"b;libfoo.so!f", 500}})));
  const Pprof file = checked_export(bench, {"--module", "foo", "--from", "0.25", "--to", "7"});
  CHECK(file.time_ns == 1'700'000'000'250'000'000);
  CHECK(file.duration_ns == 750'000'000);
  REQUIRE(file.samples.size() == 1);
  CHECK(file.samples[0].packed(2) == std::vector<std::uint64_t>{750, 750'000'000});
}

TEST_CASE("a note says when a pprof export is past Pyroscope's limits") {
  const Workbench bench;
  const auto notes_for = [&](const Stacks& stacks) {
    write_text(bench / "prof.data", recording_of(profile_of(stacks)));
    return bench.run_prof({"export", "-o", "p.pb.gz"}).err;
  };
  Stacks many;
  for (int index = 0; index < 16'000; ++index)
    many.emplace_back("f" + std::to_string(index / 100) + ";g" + std::to_string(index % 100), 1);
  CHECK_THAT(notes_for(many), !Contains("Pyroscope"));
  many.emplace_back("main", 1);
  CHECK_THAT(notes_for(many), Contains("refuses") && Contains("this has 16001"));

  std::string deep = "main";
  for (int depth = 0; depth < 1000; ++depth) deep += ";f";
  CHECK_THAT(notes_for({{deep, 1}}), Contains("the deepest here has 1001"));
}

}  // namespace
}  // namespace prof::test
