#include "src/results/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace slipstick {
namespace {

bool is_whole(double number) { return number == std::round(number) && std::abs(number) < 1e15; }

std::string csv_field(const Table::Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell))
    return std::isnan(*number) ? "" : fmt::format("{}", *number);
  const auto& given = std::get<std::string>(cell);
  std::string text(given.find_first_of("=+-@\t\r") == 0 ? 1 : 0, '\'');
  text += given;
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c == '\n' ? ' ' : c);
  return quoted + '"';
}

std::string brief(const Table::Cell& cell) {
  const auto* number = std::get_if<double>(&cell);
  if (number == nullptr) return std::get<std::string>(cell);
  if (std::isnan(*number)) return "-";
  return is_whole(*number) ? fmt::format("{:.0f}", *number) : fmt::format("{:.4g}", *number);
}

}  // namespace

void Table::add(const Record& record) {
  std::vector<Cell>& row = rows_.emplace_back();
  for (const auto& [name, value] : record) {
    const std::size_t column = std::ranges::find(columns_, name) - columns_.begin();
    if (column == columns_.size()) columns_.push_back(name);
    row.resize(columns_.size(), double{NAN});
    row[column] = value;
  }
}

const Table::Cell& Table::cell(std::size_t row, std::size_t column) const {
  static const Cell empty = double{NAN};
  return column < rows_[row].size() ? rows_[row][column] : empty;
}

std::string csv_line(std::span<const Table::Cell> cells) {
  std::vector<std::string> fields(cells.size());
  std::ranges::transform(cells, fields.begin(), csv_field);
  return fmt::format("{}\n", fmt::join(fields, ","));
}

Table::Cell cell_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number() ? value.get<double>() : NAN;
}

std::string Table::csv() const {
  std::string text = csv_line(std::vector<Cell>(columns_.begin(), columns_.end()));
  for (std::vector<Cell> row : rows_) {
    row.resize(columns_.size(), double{NAN});
    text += csv_line(row);
  }
  return text;
}

Json Table::json() const {
  Json list = Json::array();
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      Json& entry = list[row][columns_[column]];
      std::visit([&](const auto& value) { entry = value; }, cell(row, column));
      if (entry.is_number() && is_whole(entry)) entry = entry.get<long>();
    }
  }
  return list;
}

std::string Table::text(std::span<const std::string> left_out) const {
  std::vector<std::size_t> shown;
  std::vector<std::string> lines;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (std::ranges::count(left_out, columns_[column]) > 0) continue;
    shown.push_back(column);
    lines.push_back(columns_[column]);
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::size_t width = std::ranges::max(lines, {}, &std::string::size).size() + 2;
    for (std::size_t k = 0; k < shown.size(); ++k)
      lines[k] = fmt::format("{:<{}}{}", lines[k], width, brief(cell(row, shown[k])));
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace slipstick
