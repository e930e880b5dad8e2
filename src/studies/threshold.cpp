#include "src/studies/threshold.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/results/condition.h"
#include "src/results/folder.h"
#include "src/results/table.h"
#include "src/run/run.h"
#include "src/scene/expression.h"
#include "src/studies/grid.h"
#include "src/studies/run_record.h"

namespace slipstick {
namespace {

/// 2⁻¹⁴ is below 1e-4.
constexpr int halvings = 14;

/// An outcome counts as a number, so that it can be compared with one in quotes.
bool holds(std::string text, const Json& record, const Parameters& parameters) {
  const auto code = [](const std::string& outcome) {
    return static_cast<double>(std::ranges::find(outcome_names, outcome) - outcome_names.begin());
  };
  for (const std::string outcome : outcome_names) {
    for (const std::string& quoted : {"'" + outcome + "'", '"' + outcome + '"'}) {
      for (std::size_t at = 0; (at = text.find(quoted)) != std::string::npos;)
        text.replace(at, quoted.size(), fmt::format("{}", code(outcome)));
    }
  }
  if (text.find_first_of("'\"") != std::string::npos) {
    throw InputError("--on", "the text in quotes is no outcome",
                     fmt::format("Choose from: {}.", fmt::join(outcome_names, ", ")));
  }
  Columns columns;
  Row row;
  for (const auto& [name, value] : record.items()) {
    if (!value.is_number() && !name.ends_with(".outcome")) continue;
    columns.push_back(name);
    row.push_back(value.is_string() ? code(value) : value.get<double>());
  }
  const Condition condition(
      {.kind = Value::Kind::text, .text = text, .path = "the condition", .origin = "--on"}, columns,
      parameters);
  for (const std::size_t place : condition.used()) {
    if (std::isnan(row[place]))
      throw InputError("--on", columns[place] + " has no value in one of the runs",
                       "Narrow the range, or use another column.");
  }
  return condition.holds(row);
}

class Bisection {
 public:
  Bisection(const ThresholdSearch& search, const Observer& observer) : search_(search), observer_(observer) {
    const std::size_t equals = search.range.find('=');
    const std::vector<std::string> ends = split_outside_brackets(search.range.substr(equals + 1), ':');
    if (equals == std::string::npos || ends.size() != 2 || !as_number(ends[0]) ||
        !(as_number(ends[0]) < as_number(ends[1]))) {
      throw InputError("--vary " + search.range, "this is not a range",
                       "Write KEY=LOW:HIGH, with two numbers and the lower first.");
    }
    found_.key = search.range.substr(0, equals);
    found_.bracket << *as_number(ends[0]), *as_number(ends[1]);
    for (const double end : found_.bracket) const RunningScene checked(scene_at(end));
  }

  Threshold run_all() {
    for (int end = 0; end < 2 && found_.status == Status::ok; ++end)
      found_.verdicts.at(end) = verdict_at(found_.bracket[end]);
    if (found_.status != Status::ok) return found_;
    if (found_.verdicts[0] == found_.verdicts[1]) {
      throw InputError(
          "--vary " + search_.range,
          fmt::format("both ends give the same answer, {}, so they bracket no threshold", found_.verdicts[0]),
          "Widen the range, or look for a change inside it with `slipstick sweep`.");
    }
    ResultFolder folder(
        search_.folder, "threshold", [](const std::string& name) { return name == "threshold.csv"; },
        observer_.warn);
    for (int k = 0; k < halvings; ++k) {
      folder.write("threshold.csv", table_.csv());
      const double middle = found_.bracket.mean();
      const std::string verdict = verdict_at(middle);
      if (found_.status != Status::ok) break;
      const int end = verdict == found_.verdicts[0] ? 0 : 1;
      found_.bracket[end] = middle;
      found_.verdicts.at(end) = verdict;
    }
    folder.write("threshold.csv", table_.csv());
    return found_;
  }

 private:
  SceneSpec scene_at(double value) const {
    std::vector<std::string> overrides = search_.overrides;
    overrides.push_back(fmt::format("{}={}", found_.key, value));
    return search_.scene.parse(overrides);
  }

  std::string verdict_at(double value) {
    RunningScene running(scene_at(value));
    const Summary summary = run_in_memory(running, [&](const Row& /*row*/) {
      return observer_.progress(found_.key, (found_.runs + running.done()) / (2 + halvings));
    });
    const std::string place = fmt::format("{} = {}", found_.key, value);
    if (summary.status == Status::failed) throw SimulationError(place, "the run failed", summary.reason);
    found_.status = summary.status;
    if (summary.status != Status::ok) return "";
    ++found_.runs;

    Json record = record_of(running.scene(), summary);
    if (!record["warnings"].get<std::string>().empty() && !std::exchange(has_warned_, true)) {
      observer_.warn(fmt::format("{}: {}. threshold.csv has every run's warnings", place,
                                 record["warnings"].get<std::string>()));
    }
    std::vector<std::string> outcomes;
    std::ranges::transform(summary.bodies, std::back_inserter(outcomes),
                           [](const BodySummary& body) { return body.verdict->outcome; });
    std::string verdict =
        search_.condition.empty()
            ? fmt::format("{}", fmt::join(outcomes, ", "))
            : fmt::format("{}", holds(search_.condition, record, running.scene().parameters));
    record.erase("seconds");
    Table::Record row{{found_.key, value}, {"verdict", verdict}};
    for (const auto& [name, cell] : record.items())
      row.emplace_back(name == found_.key ? "result." + name : name, cell_of(cell));
    table_.add(row);
    return verdict;
  }

  const ThresholdSearch& search_;
  const Observer& observer_;
  Threshold found_;
  Table table_;
  bool has_warned_ = false;
};

}  // namespace

Threshold find_threshold(const ThresholdSearch& search, const Observer& observer) {
  return Bisection(search, observer).run_all();
}

}  // namespace slipstick
