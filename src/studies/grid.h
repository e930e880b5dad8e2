#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slipstick {

/// More runs than this in one sweep are refused.
inline constexpr long max_runs = 1'000'000;

/// A key and the values that it takes, as `--set` would get them.
struct Variation {
  std::string key;
  std::vector<std::string> values;
  bool logarithmic = false;
};

/// The runs of a sweep: all combinations of its dimensions, the last varying fastest. The keys of one
/// dimension vary together.
class RunGrid {
 public:
  using Dimension = std::vector<Variation>;

  /// `specs` are KEY=VALUES, and `zip` makes them one dimension. The rows of `csv_file`, if there is one, are
  /// the first dimension. Throws InputError.
  RunGrid(const std::vector<std::string>& specs, bool zip, const std::optional<std::string>& csv_file);

  long size() const { return size_; }
  const std::vector<Dimension>& dimensions() const { return dimensions_; }

  /// A run's position along each dimension.
  std::vector<std::size_t> positions(long run) const;

  /// Each key with its value in a run.
  std::vector<std::pair<std::string, std::string>> values(long run) const;
  std::vector<std::string> overrides(long run) const;

 private:
  std::vector<Dimension> dimensions_;
  long size_ = 1;
};

/// The value of a text that is just one finite number.
std::optional<double> as_number(std::string_view text);

/// At each `separator` outside brackets and quotes, without the spaces around the parts.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator);

}  // namespace slipstick
