#include "core/record/joining/stack_joiner.h"

#include "tests/support/catch.h"

namespace prof {
namespace {

// A thread whose frames are 20,000 bytes each, so that a copy holds three and a bit.
class DeepThread {
 public:
  // Each letter is a frame, outermost first. It returns the frames that the joiner gave, after "?" if they are cut.
  std::string sample(const std::string& calls, char filling = 0) {
    constexpr std::uint64_t top = 1 << 20;
    constexpr std::uint64_t frame_size = 20'000;
    const std::size_t hidden = calls.size() > 4 ? calls.size() - 4 : 0;
    std::vector<StackJoiner::Link> links;
    for (std::size_t depth = hidden; depth < calls.size(); ++depth)
      links.push_back({{.address = static_cast<std::uint64_t>(calls[depth])}, top - (depth + 1) * frame_size});
    ThreadSnapshot thread{.stack = std::string(65528, filling), .copy_end = CopyEnd::Limit};
    thread.registers[Register::Rsp] = links.back().stack_pointer;

    std::string text;
    StackId stack = joiner_.add(interner_, links, hidden == 0, thread).stack;
    for (; !is_root(stack); stack = profile_.stacks[stack].caller)
      text.insert(0, 1, static_cast<char>(profile_.frames[profile_.stacks[stack].frame].address));
    return stack == whole_root ? text : '?' + text;
  }

 private:
  Profile profile_;
  Interner interner_{profile_};
  StackJoiner joiner_;
};

TEST_CASE("a cut stack is joined to an earlier one that it overlaps, also to a joined one") {
  DeepThread thread;
  CHECK(thread.sample("abcde") == "?bcde");
  thread.sample("abcd");
  CHECK(thread.sample("abcdef") == "abcdef");
  CHECK(thread.sample("abcdefgh") == "abcdefgh");
  CHECK(thread.sample("abcdx") == "abcdx");
}

TEST_CASE("a cut stack stays cut if the overlap differs, or an earlier stack went on differently") {
  DeepThread thread;
  thread.sample("abcde");
  thread.sample("abcd");
  CHECK(thread.sample("abcde", 1) == "?bcde");
  CHECK(thread.sample("axcde") == "?xcde");
  thread.sample("zbcd");
  CHECK(thread.sample("zbcde") == "?bcde");
}

}  // namespace
}  // namespace prof
