#pragma once

#include <fstream>

#include "src/results/folder.h"
#include "src/results/json.h"

namespace slipstick {

/// The finished runs of a sweep, a line of JSON each, in the order in which they ended. Only their places in
/// the file stay in memory.
class Journal {
 public:
  static constexpr const char* file_name = "sweep.journal";

  /// What the sweep depends on: each part's name and digest.
  using Fingerprint = std::vector<std::pair<std::string, std::uint64_t>>;

  /// With `resume`, it takes up the folder's journal, less passing failures and a torn last line. Throws
  /// InputError, and changes nothing, if that is damaged or has another fingerprint.
  Journal(ResultFolder& folder, const Fingerprint& fingerprint, long runs, bool resume);

  bool has(long run) const { return offsets_[run] > 0; }
  long count() const { return count_; }
  void add(long run, const Json& record);
  Json read(long run);

 private:
  std::size_t take_up(const Fingerprint& fingerprint);

  std::filesystem::path path_;
  std::vector<std::size_t> offsets_;
  long count_ = 0;
  std::unique_ptr<OutputFile> writer_;
  std::ifstream reader_;
};

}  // namespace slipstick
