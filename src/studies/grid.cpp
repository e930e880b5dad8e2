#include "src/studies/grid.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "src/scene/csv.h"

namespace slipstick {
namespace {

[[noreturn]] void refuse_size(const std::string& place, double runs) {
  throw InputError(place, fmt::format("this makes {:.0f} runs, and the limit is {}", runs, max_runs),
                   "Use fewer values, or split the sweep.");
}

void fill_range(const std::vector<std::string>& parts, const std::string& place, Variation& variation) {
  variation.logarithmic = parts.size() == 4 && parts[3] == "log";
  const auto first = as_number(parts[0]);
  const auto last = as_number(parts[1]);
  const double count = parts.size() == (variation.logarithmic ? 4 : 3) ? as_number(parts[2]).value_or(0) : 0;
  if (!first || !last || count != std::round(count) || count < (first == last ? 1 : 2)) {
    throw InputError(place, "this is not a range",
                     "Write FIRST:LAST:COUNT or FIRST:LAST:COUNT:log, with a whole count of at least 2.");
  }
  if (count > max_runs) refuse_size(place, count);
  if (variation.logarithmic && !(*first * *last > 0))
    throw InputError(place, "a logarithmic range cannot reach or cross zero", "Give ends of one sign.");
  for (long k = 0; k < static_cast<long>(count); ++k) {
    const double part = k == 0 ? 0 : static_cast<double>(k) / (count - 1);
    double value =
        variation.logarithmic ? *first * std::pow(*last / *first, part) : std::lerp(*first, *last, part);
    if (!variation.logarithmic && part > 0 && part < 1 && std::abs(value) < 1e-15 * std::abs(*last - *first))
      value = 0;
    // Fourteen digits turn 0.30000000000000004 back into 0.3.
    variation.values.push_back(fmt::format("{:.14g}", value));
  }
}

Variation parse_variation(const std::string& spec) {
  const std::string place = "--vary " + spec;
  const std::size_t equals = spec.find('=');
  if (equals == std::string::npos)
    throw InputError(place, "there is no '='", "Write --vary KEY=A,B,C or KEY=FIRST:LAST:COUNT.");
  Variation variation{split_outside_brackets(spec.substr(0, equals), '=').front()};
  const std::string text = spec.substr(equals + 1);
  const std::vector<std::string> range = split_outside_brackets(text, ':');
  if (range.size() > 1 &&
      std::isdigit(static_cast<unsigned char>(text[text.find_first_not_of(" +-.")])) != 0) {
    fill_range(range, place, variation);
    return variation;
  }
  variation.values = split_outside_brackets(text, ',');
  if (std::ranges::count(variation.values, "") > 0)
    throw InputError(place, "a value is empty", "Remove the stray comma, or give values.");
  return variation;
}

RunGrid::Dimension read_rows(const std::string& file) {
  const Csv table = read_csv(file);
  RunGrid::Dimension dimension;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    if (!table.units[column].empty()) {
      throw InputError(
          file, fmt::format("the column {} has a unit, and a sweep converts none", table.header[column]),
          "Give the values as the scene takes them, and take the unit out of the name.");
    }
    Variation& variation = dimension.emplace_back(Variation{table.header[column]});
    for (const auto& row : table.rows) variation.values.push_back(row[column]);
  }
  return dimension;
}

}  // namespace

std::optional<double> as_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = NAN;
  const bool is_whole_text =
      std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size();
  return is_whole_text && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  char quote = '\0';
  for (const char c : text) {
    if (quote != '\0') {
      if (c == quote) quote = '\0';
    } else if (c == separator && depth == 0) {
      parts.emplace_back();
      continue;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      depth += static_cast<int>(std::ranges::count("([{", c) - std::ranges::count(")]}", c));
    }
    if (c != ' ' || !parts.back().empty()) parts.back() += c;
  }
  for (std::string& part : parts) part.erase(part.find_last_not_of(' ') + 1);
  return parts;
}

RunGrid::RunGrid(const std::vector<std::string>& specs, bool zip,
                 const std::optional<std::string>& csv_file) {
  if (csv_file) dimensions_.push_back(read_rows(*csv_file));
  for (const std::string& spec : specs) {
    if (!zip || dimensions_.empty()) dimensions_.emplace_back();
    Dimension& together = dimensions_.back();
    together.push_back(parse_variation(spec));
    if (together.back().values.size() == together.front().values.size()) continue;
    throw InputError(
        "--zip",
        fmt::format("{} has {} values and {} has {}", together.front().key, together.front().values.size(),
                    together.back().key, together.back().values.size()),
        "Give each key the same number.");
  }
  if (dimensions_.empty())
    throw InputError("sweep", "nothing is varied", "Add --vary KEY=VALUES or --rows FILE.csv.");
  double runs = 1;
  std::vector<std::string> paths;
  for (const Dimension& dimension : dimensions_) {
    runs *= static_cast<double>(dimension.front().values.size());
    for (const Variation& variation : dimension) {
      const std::string path = variation.key.substr(variation.key.starts_with("parameters.") ? 11 : 0) + ".";
      if (std::ranges::any_of(paths, [&](const std::string& earlier) { return earlier.starts_with(path); })) {
        throw InputError(variation.key, "it is varied twice, or replaces a key that is varied before it",
                         "Keep one.");
      }
      paths.push_back(path);
    }
  }
  if (runs > max_runs) refuse_size("sweep", runs);
  size_ = static_cast<long>(runs);
}

std::vector<std::size_t> RunGrid::positions(long run) const {
  std::vector<std::size_t> found(dimensions_.size());
  for (std::size_t d = found.size(); d-- > 0;) {
    const long count = std::ssize(dimensions_[d].front().values);
    found[d] = run % count;
    run /= count;
  }
  return found;
}

std::vector<std::pair<std::string, std::string>> RunGrid::values(long run) const {
  const std::vector<std::size_t> at = positions(run);
  std::vector<std::pair<std::string, std::string>> all;
  for (std::size_t d = 0; d < at.size(); ++d) {
    for (const Variation& variation : dimensions_[d])
      all.emplace_back(variation.key, variation.values[at[d]]);
  }
  return all;
}

std::vector<std::string> RunGrid::overrides(long run) const {
  std::vector<std::string> all;
  for (auto& [key, value] : values(run)) all.push_back(key.append("=").append(value));
  return all;
}

}  // namespace slipstick
