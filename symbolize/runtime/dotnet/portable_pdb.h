#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/symbols.h"

namespace prof {

// The documents and sequence points of a portable PDB: ECMA-335 metadata, with tables of its own. Everything here
// throws Error for damage.
class PortablePdb {
 public:
  struct SequencePoint {
    std::uint32_t il_offset = 0;
    std::uint32_t document = 0;
    std::uint32_t line = 0;
  };

  explicit PortablePdb(std::string bytes);
  PortablePdb(const PortablePdb&) = delete;

  // The GUID of the assembly's CodeView record, and then the timestamp of its debug directory's entry.
  std::string_view id() const { return id_; }
  // By IL offset, without the hidden ones. Empty for a token that is not a method's, or has no lines.
  std::vector<SequencePoint> sequence_points(std::uint32_t token) const;
  SourceFile document(std::uint32_t row) const;
  // Reads all of it. If that succeeds, so do the two above, for any token and for the documents that they name.
  void check() const;

 private:
  struct MetadataTable {
    std::string_view bytes;
    std::uint32_t rows = 0;
  };

  void read_tables(std::string_view stream);
  std::string_view blob(std::uint32_t index) const;

  std::string bytes_;
  std::string_view id_;
  std::string_view blobs_;
  bool has_wide_blobs_ = false;  // indexes take four bytes, not two
  bool has_wide_guids_ = false;
  MetadataTable documents_;
  MetadataTable methods_;
};

}  // namespace prof
