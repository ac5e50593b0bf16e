#include "core/export/flame_graph.h"

#include "tests/support/catch.h"

namespace prof::test {
namespace {

TEST_CASE("a flame graph too large to search whole leaves out the narrowest frames, and has their number") {
  constexpr std::uint32_t narrow_frames = 500'008;
  FlameGraph graph{.times = {{2.0 * narrow_frames}}, .look_of = [](std::uint32_t) { return FlameGraph::Look{}; }};
  graph.labels.insert(graph.labels.end(), {"narrow", "wide"});
  graph.add_frame(0, std::nullopt);
  while (graph.frames.size() <= narrow_frames) graph.add_frame(0, 0);
  graph.times.front().resize(graph.frames.size(), 1);
  graph.add_frame(0, 1);
  graph.times.front().push_back(narrow_frames);
  const std::string svg = svg_file(graph);
  CHECK(svg.find(R"(data-unsearched="10")") != std::string::npos);
  CHECK(svg.find(R"(data-index="499999" data-start="0.0000000" data-width="0.5000000")") != std::string::npos);
  CHECK(svg.find(",1,500008</metadata>") != std::string::npos);
}

}  // namespace
}  // namespace prof::test
