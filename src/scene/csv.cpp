#include "src/scene/csv.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <span>

#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

struct Line {
  int number;
  std::vector<std::string> cells;
};

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

/// Takes one cell off the front of `text`, and leaves what ends it.
std::string take_cell(std::string_view& text, char separator, const std::string& place) {
  std::string cell;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  for (bool first = true; text.starts_with('"'); first = false) {
    const std::size_t close = text.find('"', 1);
    if (close == std::string::npos)
      throw InputError(place, "a quote is never closed", "Close it, or save the table again.");
    cell.append(first ? 0 : 1, '"').append(text.substr(1, close - 1));
    text.remove_prefix(close + 1);
  }
  const std::size_t end = std::min(text.find_first_of(std::string{separator, '\r', '\n'}), text.size());
  cell.append(text.substr(0, end));
  text.remove_prefix(end);
  return trimmed(cell);
}

/// Without blank lines and trailing empty cells.
std::vector<Line> split(std::string_view text, char separator, const std::string& name) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    Line line{number, {take_cell(text, separator, fmt::format("{}:{}", name, number))}};
    while (text.starts_with(separator)) {
      text.remove_prefix(1);
      line.cells.push_back(take_cell(text, separator, fmt::format("{}:{}", name, number)));
    }
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
    if (!line.cells.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

bool is_key(const std::string& cell) {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  return !cell.empty() && std::isalpha(static_cast<unsigned char>(cell.front())) != 0 &&
         std::ranges::all_of(cell, is_plain);
}

/// From the first line of names that is as wide as the line after it.
std::vector<Line> from_header(std::vector<Line> lines) {
  const auto header = std::ranges::adjacent_find(lines, [](const Line& line, const Line& next) {
    return std::ranges::all_of(line.cells, is_key) &&
           (line.cells.size() > 1 || next.cells.size() == 1 || !std::ranges::all_of(next.cells, is_key));
  });
  lines.erase(lines.begin(), header);
  return lines;
}

void read_decimal_comma(std::string& cell, const std::string& place) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos || cell.find_first_not_of("0123456789+-eE,.") != std::string::npos) return;
  const std::size_t digits = comma - cell.find_first_not_of("+-");
  const bool may_group = cell.size() == comma + 4 && digits >= 1 && digits <= 3 &&
                         cell[comma - digits] != '0' && cell.find_first_of("eE") == std::string::npos;
  if (may_group || std::ranges::count(cell, ',') > 1 || cell.find('.') != std::string::npos) {
    throw InputError(place, fmt::format("the comma in {} may mark decimals or thousands", cell),
                     "Write it with a decimal point and no grouping.");
  }
  cell[comma] = '.';
}

}  // namespace

Csv read_csv(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::string text = read_file(path);
  if (text.find('\0') != std::string::npos)
    throw InputError(name, "this is not UTF-8 text", "Save it as CSV UTF-8.");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);

  // The separator is the one that gives the widest header. A single column may have decimal commas.
  std::vector<Line> lines;
  for (const char separator : {';', '\t', ','}) {
    std::vector<Line> reading = from_header(split(text, separator, name));
    if (!reading.empty() && (lines.empty() || reading.front().cells.size() > lines.front().cells.size()))
      lines = std::move(reading);
  }
  if (lines.empty())
    throw InputError(name, "there is no line of names with values under it",
                     "Start the table with its column names.");

  Csv table{lines.front().cells, {}};
  for (Line& line : std::span(lines).subspan(1)) {
    const std::string place = fmt::format("{}:{}", name, line.number);
    if (line.cells.size() != table.header.size() || std::ranges::count(line.cells, "") > 0) {
      throw InputError(
          place,
          fmt::format("this row does not have one value for each of the {} columns", table.header.size()),
          "Fill every cell, and put quotes around a value that holds the separator.");
    }
    for (std::string& cell : line.cells) read_decimal_comma(cell, place);
    table.rows.push_back(std::move(line.cells));
  }
  return table;
}

}  // namespace slipstick
