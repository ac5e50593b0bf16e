#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/record/module_source.h"

namespace prof {

// The system's side of a HeldModule: a file that was found to be the one that a target mapped.
class MappedFile {
 public:
  virtual ~MappedFile() = default;

  // Where prof and its children can read it. Empty if it is out of reach.
  virtual std::string location() const = 0;
  virtual std::uint64_t size() const = 0;
  // Whether the file at that location is still what it was when this object was made.
  virtual bool is_unchanged() const = 0;
  // Makes a private copy, which lasts as long as this object and no longer than prof. Gives its location.
  virtual std::optional<std::string> copy() = 0;
  // Another file of the same target's, or null if there is none at that path.
  virtual std::unique_ptr<MappedFile> open_other(const std::string& path) const = 0;
  // Adds what else there is to tell of it.
  virtual void describe(HeldFiles& /*files*/) const {}
};

// How many bytes the copies of one recording may take.
struct CopyBudget {
  std::uint64_t each = 0;
  std::uint64_t left = 0;
};

// A module's file, as it was when it was mapped. Users rebuild their plugins during a recording, often by writing over
// the file, so it is protected by a copy when its bytes are first needed. A file that has
// changed by then is given up, because names from another build would be wrong.
class HeldModule final : public ModuleSource {
 public:
  HeldModule(std::string path, std::unique_ptr<MappedFile> file, std::shared_ptr<CopyBudget> budget)
      : path_(std::move(path)), file_(std::move(file)), budget_(std::move(budget)) {}

  const std::string& path() const override { return path_; }
  const std::string& readable_path() override;
  void protect() override;
  void protect_debug_file(const std::string& path) override;
  HeldFiles held_files() override;

 private:
  std::optional<std::string> copy_within_budget(MappedFile& file, std::uint64_t reserve);

  std::string path_;
  std::unique_ptr<MappedFile> file_;
  std::shared_ptr<CopyBudget> budget_;
  std::optional<std::string> location_;  // once it has been asked for
  bool is_protected_ = false;
  std::map<std::string, std::unique_ptr<MappedFile>> debug_files_;  // by path; null where there was none
  std::map<std::string, std::string> debug_copies_;
};

}  // namespace prof
