#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace slipstick {

struct Csv {
  std::vector<std::string> header;
  std::vector<std::string> units;              ///< From names such as `x (mm)` or `x [mm]`, or else empty.
  std::vector<std::vector<std::string>> rows;  ///< Each as long as the header.
  std::vector<std::string> places;             ///< Of the rows, as "file:line".

  /// Throws InputError unless the cell is a number.
  double number(std::size_t row, std::size_t column) const;
};

enum class Gaps : bool { refused, allowed };

/// Reads a table as spreadsheets save it: with commas, semicolons or tabs, quoted cells, blank rows and title
/// lines, in UTF-8, UTF-16 or Latin-1. A decimal comma becomes a point. Throws InputError for what is
/// ambiguous or incomplete.
Csv read_csv(const std::filesystem::path& path, Gaps gaps = Gaps::refused);

}  // namespace slipstick
