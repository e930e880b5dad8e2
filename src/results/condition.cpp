#include "src/results/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace slipstick {
namespace {

bool is_name_letter(unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '.'; }

/// Replaces each `name` that stands as a whole word. True if there was one.
bool replace_name(const std::string& name, const std::string& replacement, std::string& text) {
  bool is_found = false;
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if ((at > 0 && is_name_letter(text[at - 1])) || is_name_letter(text[at + name.size()])) continue;
    text.replace(at, name.size(), replacement);
    at += replacement.size() - 1;
    is_found = true;
  }
  return is_found;
}

/// What is left with a dot in it is no column.
void reject_dotted_names(const Value& formula, const Columns& columns) {
  const std::string& text = formula.text;
  for (auto start = text.begin(); (start = std::find_if(start, text.end(), is_name_letter)) != text.end();) {
    const std::string word(start, std::find_if_not(start, text.end(), is_name_letter));
    start += std::ssize(word);
    const bool is_number = word.front() == '.' || std::isdigit(static_cast<unsigned char>(word.front())) != 0;
    if (!is_number && word.find('.') != std::string::npos)
      formula.reject(fmt::format("cannot be used, since there is no column '{}'", word),
                     suggest(word, columns));
  }
}

/// A formula's names have no dots or dashes, so each column gets another.
Expression compile(Value formula, const Columns& columns, const Parameters& parameters,
                   std::vector<std::size_t>& used) {
  replace_name("t", "time", formula.text);
  std::vector<std::size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t place) { return columns[place].size(); });
  std::vector<std::string> variables;
  for (const std::size_t place : order) {
    std::string variable = "_" + columns[place];
    std::ranges::replace_if(variable, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, '_');
    while (std::ranges::count(variables, variable) > 0) variable += '_';
    if (parameters.contains(columns[place]) || !replace_name(columns[place], variable, formula.text))
      continue;
    variables.push_back(variable);
    used.push_back(place);
  }
  reject_dotted_names(formula, columns);
  return {formula, parameters, variables};
}

}  // namespace

Condition::Condition(Value formula, const Columns& columns, const Parameters& parameters)
    : expression_(compile(std::move(formula), columns, parameters, used_)) {}

bool Condition::holds(const Row& row) const {
  std::vector<double> arguments(used_.size());
  std::ranges::transform(used_, arguments.begin(), [&](std::size_t place) { return row[place]; });
  // NaN is not true.
  return std::abs(expression_(arguments)) > 0;
}

}  // namespace slipstick
