#include "src/studies/loss.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "geometry/io/scanner.h"
#include "src/scene/csv.h"

namespace slipstick {
namespace {

/// The two rows of the history around a time, and the later one's share.
struct Between {
  explicit Between(double step)
      : early(static_cast<Index>(step)),
        late(static_cast<Index>(std::ceil(step))),
        share(step - std::floor(step)) {}

  double of(const Matrix& history, Index column) const {
    return std::lerp(history(column, early), history(column, late), share);
  }

  Index early;
  Index late;
  double share;
};

/// How trackers and spreadsheets mark a sample that is missing.
bool is_gap(const std::string& cell) {
  const std::string lower = lower_case(cell);
  return lower.empty() || lower == "nan" || lower == "na" || lower == "n/a" || lower == "#n/a";
}

/// A column that has no gradient has no units but SI's either.
double unit_of(const Csv& table, std::size_t column, const Model& model, const std::string& file) {
  const std::string& name = table.header[column];
  const auto observable = Observable::named(name, model);
  if (const auto quantity = observable ? observable->quantity() : std::nullopt)
    return size_of_unit(table.units[column], *quantity, name, file);
  if (table.units[column].empty()) return 1;
  throw InputError(file, fmt::format("{} takes no unit", name), "Give it as the history does, in SI.");
}

}  // namespace

Loss::Loss(const SceneSpec& scene, const Model& model, const Columns& columns) {
  for (const LossSpec::Target& target : scene.loss.targets) {
    const double step = target.time ? *target.time / model.time.step : static_cast<double>(model.time.steps);
    add({use(target.column, columns, target.place), step, target.value, target.weight}, model, target.place);
  }
  if (scene.loss.trajectory)
    read_trajectory(*scene.loss.trajectory, scene.loss.trajectory_weight, model, columns);
  if (terms_.empty()) {
    throw InputError(
        model.source, "it has no loss",
        "Add a [loss] table with `targets = [{ column = \"NAME.x\", value = 0 }]`, or with a `trajectory`.");
  }
}

Index Loss::use(const std::string& column, const Columns& columns, const std::string& place) {
  const std::size_t found = find_column(columns, column, place);
  const Index position = std::ranges::find(places_, found) - places_.begin();
  if (position == std::ssize(places_)) {
    places_.push_back(found);
    names_.push_back(column);
  }
  return position;
}

void Loss::add(Term term, const Model& model, const std::string& place) {
  const auto steps = static_cast<double>(model.time.steps);
  if (std::abs(term.step - std::round(term.step)) < 1e-6) term.step = std::round(term.step);
  if (term.step < 0 || term.step > steps) {
    throw InputError(place,
                     fmt::format("t = {:g} s is outside the run, which goes from 0 to {:g} s",
                                 term.step * model.time.step, steps * model.time.step),
                     "Lengthen time.duration, or check the time's unit, as in `time (ms)`.");
  }
  // Before the first step the history has no forces, only zeros. That step's values hold from time 0.
  if (is_of_a_step(names_[term.column])) term.step = std::max(term.step, std::min(1.0, steps));
  terms_.push_back(term);
}

void Loss::read_trajectory(const std::filesystem::path& file, double weight, const Model& model,
                           const Columns& columns) {
  const Csv table = read_csv(file, Gaps::allowed);
  const std::string name = file.string();
  const auto is_time = [](const std::string& heading) {
    return lower_case(heading) == "time" || lower_case(heading) == "t";
  };
  if (std::ranges::count_if(table.header, is_time) != 1)
    throw InputError(name, "it needs one column named `time`", "Name the others as in history.csv.");
  const auto clock =
      static_cast<std::size_t>(std::ranges::find_if(table.header, is_time) - table.header.begin());
  const double tick = size_of_unit(table.units[clock], Quantity::time, "time", name) / model.time.step;

  const std::size_t first = terms_.size();
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    if (column == clock) continue;
    const Index used = use(table.header[column], columns, name);
    const double unit = unit_of(table, column, model, name);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      if (!is_gap(table.rows[row][column]))
        add({used, tick * table.number(row, clock), unit * table.number(row, column), 1}, model,
            table.places[row]);
    }
  }
  if (terms_.size() == first)
    throw InputError(name, "it has no measured value", "Fill some cells beside `time`.");
  for (Term& term : std::span(terms_).subspan(first))
    term.weight = weight / static_cast<double>(terms_.size() - first);
}

std::vector<Observable> Loss::observables(const Model& model,
                                          std::span<const PerturbedVariable> variables) const {
  std::vector<Observable> all;
  for (const std::string& column : names_) {
    const auto observable = Observable::named(column, model);
    if (!observable) {
      throw InputError(model.source, fmt::format("the loss uses {}, which has no gradient", column),
                       "Positions, velocities, spins, tilts, orientations, the forces of obstacles and pins, "
                       "and kinetic_energy have one.");
    }
    for (const std::string& key : observable->rough_keys(model)) {
      if (std::ranges::none_of(variables, [&](const Variable& variable) { return variable.feeds(key); }))
        continue;
      throw InputError(model.source,
                       fmt::format("{} has no gradient by {}, which changes what it measures", column, key),
                       "Use a probe that selects vertices with `where`.");
    }
    all.push_back(*observable);
  }
  return all;
}

double Loss::value(const Matrix& history) const {
  double sum = 0;
  for (const Term& term : terms_)
    sum += term.weight * std::pow(Between(term.step).of(history, term.column) - term.value, 2);
  return sum;
}

Vector Loss::residuals(const Matrix& history) const {
  Vector all(terms_.size());
  std::ranges::transform(terms_, all.begin(), [&](const Term& term) {
    return std::sqrt(term.weight) * (Between(term.step).of(history, term.column) - term.value);
  });
  return all;
}

Matrix Loss::gradient(const Matrix& history) const {
  Matrix slopes = Matrix::Zero(history.rows(), history.cols());
  for (const Term& term : terms_) {
    const Between rows(term.step);
    const double slope = 2 * term.weight * (rows.of(history, term.column) - term.value);
    slopes(term.column, rows.early) += (1 - rows.share) * slope;
    slopes(term.column, rows.late) += rows.share * slope;
  }
  return slopes;
}

}  // namespace slipstick
