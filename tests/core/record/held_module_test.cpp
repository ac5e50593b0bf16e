#include "core/record/held_module.h"

#include <utility>

#include "tests/support/catch.h"

namespace prof::test {
namespace {

class FakeFile final : public MappedFile {
 public:
  enum class Fate { Stays, IsRebuiltDuringCopy, CannotBeCopied };

  FakeFile(std::uint64_t size, Fate fate) : size_(size), fate_(fate) {}

  std::string location() const override { return "original"; }
  std::uint64_t size() const override { return size_; }
  bool is_unchanged() const override { return !was_copied_ || fate_ != Fate::IsRebuiltDuringCopy; }
  std::optional<std::string> copy() override {
    REQUIRE_FALSE(std::exchange(was_copied_, true));
    return fate_ == Fate::CannotBeCopied ? std::nullopt : std::optional("copy");
  }
  // A path stands for a file of that size.
  std::unique_ptr<MappedFile> open_other(const std::string& path) const override {
    return path == "absent" ? nullptr : std::make_unique<FakeFile>(std::stoi(path), Fate::Stays);
  }

 private:
  std::uint64_t size_;
  Fate fate_;
  bool was_copied_ = false;
};

struct Holder {
  std::string read(const char* path, std::uint64_t size, FakeFile::Fate fate = FakeFile::Fate::Stays) const {
    HeldModule module(path, std::make_unique<FakeFile>(size, fate), budget);
    module.protect();
    module.protect();
    return module.readable_path();
  }

  std::shared_ptr<CopyBudget> budget = std::make_shared<CopyBudget>(CopyBudget{.each = 10, .left = 15});
};

TEST_CASE("modules are copied once each, and within the budget") {
  const Holder holder;
  CHECK(holder.read("/opt/huge.so", 11) == "original");
  CHECK(holder.read("/opt/a.so", 10) == "copy");
  CHECK(holder.read("/opt/b.so", 10) == "original");
  CHECK(holder.read("/opt/c.so", 5) == "copy");
}

TEST_CASE("debug files are copied while that leaves room for one more binary") {
  const Holder holder;
  HeldModule module("/opt/a.so", std::make_unique<FakeFile>(1, FakeFile::Fate::Stays), holder.budget);
  for (const char* path : {"absent", "6", "3", "3", "03", "2"}) module.protect_debug_file(path);
  CHECK(module.held_files() == HeldFiles{.binary = "original", .debug_copies = {{"2", "copy"}, {"3", "copy"}}});
  CHECK(holder.read("/opt/b.so", 10) == "copy");
}

TEST_CASE("a module that changes while it is copied is given up, and one that cannot be copied is read in place") {
  CHECK(Holder().read("/opt/a.so", 1, FakeFile::Fate::IsRebuiltDuringCopy).empty());
  CHECK(Holder().read("/opt/a.so", 1, FakeFile::Fate::CannotBeCopied) == "original");
}

}  // namespace
}  // namespace prof::test
