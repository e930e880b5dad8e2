#include "src/diagnostics/merge_notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <span>

namespace slipstick {
namespace {

/// Up to this many notes keep their own figures. A merged note lists as many further names.
constexpr std::size_t most_apart = 3;

/// The first quoted name, with its quotes. Empty if there is none.
std::string name_in(const std::string& note) {
  const std::size_t open = note.starts_with('\'') ? 0 : note.find(" '");
  const std::size_t close = open == std::string::npos ? open : note.find('\'', open + 2);
  if (close == std::string::npos) return "";
  const std::size_t begin = note.find('\'', open);
  return note.substr(begin, close + 1 - begin);
}

std::string without_name(std::string note) {
  const std::string name = name_in(note);
  return name.empty() ? note : note.replace(note.find(name), name.size(), "''");
}

/// Digits within other names and within paths stay, since they tell things apart.
std::string without_figures(const std::string& note) {
  std::string words;
  for (std::size_t begin = 0; begin < note.size();) {
    const std::size_t end = std::min(note.find(' ', begin), note.size());
    if (std::isdigit(static_cast<unsigned char>(note[begin])) == 0)
      words += note.substr(begin, end + 1 - begin);
    begin = end + 1;
  }
  return words;
}

std::string joined(std::span<const std::string> group, bool is_exact) {
  std::vector<std::string> names;
  for (const std::string& note : group.subspan(1, std::min(most_apart, group.size() - 1)))
    names.push_back(name_in(note));
  const std::size_t more = group.size() - 1 - names.size();
  return fmt::format("{}. {} {}{}", group.front(),
                     is_exact ? "The same holds for" : "So it is, with other figures, for",
                     fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

Notes merge_similar(const Notes& notes) {
  std::set<std::string> seen;
  std::map<std::string, std::size_t> places;
  std::vector<Notes> groups;
  for (const std::string& note : notes) {
    if (!seen.insert(note).second) continue;
    const std::string pattern = name_in(note).empty() ? note : without_figures(without_name(note));
    const auto [place, is_new] = places.emplace(pattern, groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(note);
  }
  Notes merged;
  for (const Notes& group : groups) {
    const bool is_exact = std::ranges::all_of(
        group, [&](const std::string& note) { return without_name(note) == without_name(group.front()); });
    if (group.size() > (is_exact ? 1 : most_apart)) {
      merged.push_back(joined(group, is_exact));
    } else {
      merged.insert(merged.end(), group.begin(), group.end());
    }
  }
  return merged;
}

}  // namespace slipstick
