#include "src/scene/csv.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <span>

#include "geometry/io/encoding.h"
#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

struct Line {
  int number;
  std::vector<std::string> cells;
};

bool is_numeric(const std::string& cell) {
  return cell.find_first_not_of("0123456789+-eE,.") == std::string::npos;
}

/// Typeset tables have U+2212 for a minus.
std::string with_plain_minus(const std::string& cell) {
  constexpr std::string_view minus = "\u2212";
  std::string plain = cell;
  for (std::size_t at = 0; (at = plain.find(minus, at)) != std::string::npos;)
    plain.replace(at, minus.size(), "-");
  return is_numeric(plain) ? plain : cell;
}

/// The unit in a cell that holds nothing else, with or without brackets.
std::optional<std::string> lone_unit(const std::string& cell) {
  static const std::set<std::string> units{"",   "-",  "s",   "ms",  "us",  "µs",   "min", "m", "cm",
                                           "mm", "um", "µm",  "in",  "deg", "°",    "rad", "N", "mN",
                                           "kN", "Pa", "kPa", "MPa", "m/s", "mm/s", "J"};
  if (cell.size() > 1 && (cell.starts_with('(') || cell.starts_with('[')) &&
      (cell.ends_with(')') || cell.ends_with(']')))
    return cell.substr(1, cell.size() - 2);
  return units.contains(cell) ? std::optional(cell) : std::nullopt;
}

/// Data loggers put the units in a row between the names and the numbers. They join the names.
void join_unit_row(std::vector<Line>& lines) {
  const auto numbers = std::ranges::find_if(
      lines, [](const Line& line) { return std::ranges::all_of(line.cells, is_numeric); });
  if (numbers == lines.end() || numbers - lines.begin() < 2) return;
  std::vector<std::string>& names = (numbers - 2)->cells;
  const std::vector<std::string>& units = (numbers - 1)->cells;
  if (names.size() < std::max(units.size(), numbers->cells.size()) ||
      !std::ranges::all_of(units, [](const std::string& cell) { return lone_unit(cell).has_value(); }))
    return;
  for (std::size_t k = 0; k < units.size(); ++k) {
    if (const std::string unit = lone_unit(units[k]).value_or(""); !unit.empty() && unit != "-")
      names[k] += " (" + unit + ")";
  }
  lines.erase(numbers - 1);
}

class CellSplitter {
 public:
  CellSplitter(std::string_view text, char separator, const std::string& name)
      : text_(text), ends_{separator, '\r', '\n'}, name_(name) {}

  /// The first `most` lines that are neither blank nor comments, without trailing empty cells.
  std::vector<Line> lines(std::size_t most) {
    std::vector<Line> lines;
    for (; !text_.empty() && lines.size() < most; ++number_) {
      Line line{number_, {take_cell()}};
      while (text_.starts_with(ends_.front())) {
        text_.remove_prefix(1);
        line.cells.push_back(take_cell());
      }
      text_.remove_prefix(std::min<std::size_t>(text_.starts_with("\r\n") ? 2 : 1, text_.size()));
      while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
      // A spreadsheet's #N/A is no comment.
      if (line.cells.empty() || (!lines.empty() && line.cells.front().starts_with("# "))) continue;
      lines.push_back(std::move(line));
    }
    join_unit_row(lines);
    return lines;
  }

 private:
  /// Leaves what ends the cell.
  std::string take_cell() {
    std::string cell;
    text_.remove_prefix(std::min(text_.find_first_not_of(' '), text_.size()));
    for (bool first = true; text_.starts_with('"'); first = false) {
      const std::size_t close = text_.find('"', 1);
      if (close == std::string::npos) {
        throw InputError(fmt::format("{}:{}", name_, number_), "a quote is never closed",
                         "Close it, or save the table again.");
      }
      cell.append(first ? 0 : 1, '"').append(text_.substr(1, close - 1));
      text_.remove_prefix(close + 1);
    }
    number_ += static_cast<int>(std::ranges::count(cell, '\n'));
    const std::size_t end = std::min(text_.find_first_of(ends_), text_.size());
    cell.append(text_.substr(0, end));
    text_.remove_prefix(end);
    return with_plain_minus(std::string(trimmed(cell)));
  }

  std::string_view text_;
  std::string ends_;
  const std::string& name_;
  int number_ = 1;
};

/// A column's name and unit. NumPy starts its header with a #.
std::pair<std::string, std::string> split_heading(std::string_view cell) {
  if (cell.starts_with('#')) cell = trimmed(cell.substr(1));
  const std::size_t open = cell.find_last_of("([");
  if (open == std::string_view::npos || !(cell.ends_with(')') || cell.ends_with(']')))
    return {std::string(cell), ""};
  return {std::string(trimmed(cell.substr(0, open))),
          std::string(trimmed(cell.substr(open + 1, cell.size() - open - 2)))};
}

bool is_heading(const std::string& cell, bool may_have_spaces) {
  const auto is_letter = [](unsigned char c) { return c >= 0x80 || std::isalpha(c) != 0 || c == '_'; };
  const auto is_plain = [&](unsigned char c) {
    return is_letter(c) || std::isdigit(c) != 0 || c == '-' || c == '.' || (may_have_spaces && c == ' ');
  };
  const std::string name = split_heading(cell).first;
  return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, is_plain);
}

/// pandas leaves its first column unnamed.
bool has_names(const Line& line, bool may_have_spaces) {
  return std::all_of(std::ranges::find_if_not(line.cells, &std::string::empty), line.cells.end(),
                     [&](const std::string& cell) { return is_heading(cell, may_have_spaces); });
}

/// The first line of names over one of numbers. In a table with words, the first that is not a title over a
/// wider one.
std::vector<Line>::iterator find_header(std::vector<Line>& lines) {
  const auto first_numbers = std::ranges::find_if(lines, [](const Line& line) {
    return std::ranges::all_of(line.cells, is_numeric) && !has_names(line, false);
  });
  if (first_numbers != lines.begin() && first_numbers != lines.end()) {
    const auto above = first_numbers - 1;
    if (above->cells.size() >= first_numbers->cells.size() && has_names(*above, true)) return above;
  }
  return std::ranges::adjacent_find(lines, [&](const Line& line, const Line& next) {
    return has_names(line, false) &&
           (line.cells.size() > 1 || next.cells.size() == 1 || !has_names(next, false));
  });
}

/// The one that gives the widest header. A single column may have decimal commas.
char find_separator(std::string_view text, const std::string& name) {
  char best = '\0';
  std::size_t widest = 0;
  for (const char separator : {';', '\t', ','}) {
    std::vector<Line> lines = CellSplitter(text, separator, name).lines(100);
    const auto header = find_header(lines);
    if (header == lines.end() || header->cells.size() <= widest) continue;
    widest = header->cells.size();
    best = separator;
  }
  if (widest == 0) {
    throw InputError(name, "there is no line of names with values under it",
                     "Start the table with its column names, between commas, semicolons or tabs.");
  }
  return best;
}

/// Whether the comma in a cell can only mark decimals. Nothing if the cell is no number with a comma.
std::optional<bool> is_decimal_comma(const std::string& cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos || !is_numeric(cell)) return std::nullopt;
  const std::size_t digits = comma - cell.find_first_not_of("+-");
  const bool may_group = cell.size() == comma + 4 && digits >= 1 && digits <= 3 &&
                         cell[comma - digits] != '0' && cell.find_first_of("eE") == std::string::npos;
  return !may_group && std::ranges::count(cell, ',') == 1 && cell.find('.') == std::string::npos;
}

std::string with_commas(std::string cell) {
  std::ranges::replace(cell, '.', ',');
  return cell;
}

/// Whether some cell such as 0,5 shows that this mark stands for decimals.
bool has_decimal_mark(const Csv& table, char mark) {
  return std::ranges::any_of(table.rows, [&](const auto& row) {
    return std::ranges::any_of(row, [&](const std::string& cell) {
      return cell.find(mark) != std::string::npos && is_decimal_comma(with_commas(cell)) == true;
    });
  });
}

/// One cell settles it for the table. Beside decimal commas, or the semicolons that go with them, a point may
/// group thousands.
void read_decimal_commas(Csv& table, bool has_semicolons) {
  const bool has_decimal_commas = has_decimal_mark(table, ',');
  const bool doubts_points = has_decimal_commas || (has_semicolons && !has_decimal_mark(table, '.'));
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    for (std::string& cell : table.rows[row]) {
      const bool has_comma = cell.find(',') != std::string::npos;
      const std::string plain = with_commas(cell);
      if (!is_decimal_comma(plain)) continue;
      const bool is_doubtful =
          has_comma ? !has_decimal_commas || std::ranges::count(plain, ',') > 1 : doubts_points;
      if (is_doubtful && is_decimal_comma(plain) == false) {
        throw InputError(
            table.places[row],
            fmt::format("the {} in {} may mark decimals or thousands", has_comma ? "comma" : "point", cell),
            "Write it without grouping, or with a fourth decimal.");
      }
      std::ranges::replace(cell, ',', '.');
    }
  }
}

}  // namespace

double Csv::number(std::size_t row, std::size_t column) const {
  std::string_view cell = rows[row][column];
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = NAN;
  if (std::from_chars(cell.begin(), cell.end(), value).ptr != cell.end() || !std::isfinite(value)) {
    throw InputError(places[row],
                     fmt::format("{} is '{}', which is not a number", header[column], rows[row][column]),
                     "Write a plain number, and any unit in the column's name, as in `x (mm)`.");
  }
  return value;
}

Csv read_csv(const std::filesystem::path& path, Gaps gaps) {
  const std::string name = path.string();
  const std::string text = to_utf8(read_file(path, max_text_file), name);
  const char separator = find_separator(text, name);
  std::vector<Line> lines = CellSplitter(text, separator, name).lines(text.size());
  const auto header = find_header(lines);
  const auto unnamed = std::ranges::find_if_not(header->cells, &std::string::empty) - header->cells.begin();

  Csv table;
  std::set<std::string> seen;
  for (const std::string& cell : std::span(header->cells).subspan(unnamed)) {
    auto [heading, unit] = split_heading(cell);
    if (!seen.insert(heading).second) {
      throw InputError(fmt::format("{}:{}", name, header->number),
                       fmt::format("two columns are named {}", heading), "Keep one of them.");
    }
    table.header.push_back(std::move(heading));
    table.units.push_back(std::move(unit));
  }
  for (Line& line : std::span(header + 1, lines.end())) {
    std::vector<std::string>& cells = line.cells;
    table.places.push_back(fmt::format("{}:{}", name, line.number));
    cells.erase(cells.begin(), cells.begin() + std::min(unnamed, std::ssize(cells)));
    const bool has_gaps = cells.size() < table.header.size() || std::ranges::count(cells, "") > 0;
    if (cells.size() > table.header.size() || (has_gaps && gaps == Gaps::refused)) {
      throw InputError(
          table.places.back(),
          fmt::format("this row does not have one value for each of the {} columns", table.header.size()),
          "Fill every cell, and put quotes around a value that holds the separator.");
    }
    cells.resize(table.header.size());
    table.rows.push_back(std::move(cells));
  }
  read_decimal_commas(table, separator == ';' && header->cells.size() > 1);
  return table;
}

}  // namespace slipstick
