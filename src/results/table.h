#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "src/results/json.h"

namespace slipstick {

/// Rows of text and numbers under named columns. NaN is an empty cell.
class Table {
 public:
  using Cell = std::variant<std::string, double>;
  using Record = std::vector<std::pair<std::string, Cell>>;

  /// Columns stand in the order in which they first appear.
  void add(const Record& record);

  /// With every digit.
  std::string csv() const;

  /// A list with an object for each row.
  Json json() const;

  /// For a terminal: a line for each column, with the rows side by side.
  std::string text(std::span<const std::string> left_out = {}) const;

 private:
  const Cell& cell(std::size_t row, std::size_t column) const;

  std::vector<std::string> columns_;
  std::vector<std::vector<Cell>> rows_;
};

/// One row of a CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_line(std::span<const Table::Cell> cells);

/// Text, a number, or else an empty cell.
Table::Cell cell_of(const Json& value);

}  // namespace slipstick
