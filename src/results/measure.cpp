#include "src/results/measure.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

namespace slipstick {

Measure::Measure(MeasureSpec spec, const Columns& columns, const SceneSpec& scene)
    : spec_(std::move(spec)), column_(find_column(columns, spec_.column, spec_.place)) {
  const TimeSpec& time = scene.time;
  bool needs_a_step = is_of_a_step(spec_.column);
  if (spec_.when) {
    const Condition& when = when_.emplace(
        Value{.kind = Value::Kind::text, .text = *spec_.when, .path = "its `when`", .origin = spec_.place},
        columns, scene.parameters);
    for (const std::size_t place : when.used()) needs_a_step = needs_a_step || is_of_a_step(columns[place]);
  }
  // A bound that falls on a step includes it, whichever way the division rounds.
  const auto steps = static_cast<double>(time.steps);
  first_step_ = static_cast<long>(std::min(std::ceil(spec_.from / time.step - 1e-6), steps + 1));
  if (needs_a_step) first_step_ = std::max(first_step_, 1L);
  last_step_ = static_cast<long>(std::min(std::floor(spec_.to / time.step + 1e-6), steps));
  if (last_step_ - first_step_ < (spec_.reduce == "slope" ? 1 : 0)) {
    throw InputError(spec_.place,
                     fmt::format("its window holds too few of the run's steps for `{}`", spec_.reduce),
                     fmt::format("The run has a row every {:g} s up to {:g} s. Widen `from` and `to`.",
                                 time.step, steps * time.step));
  }
}

void Measure::add(const Row& row) {
  ++step_;
  if (step_ < first_step_ || step_ > last_step_) return;
  if (spec_.reduce == "first" && count_ > 0) return;
  const auto is_missing = [&](std::size_t place) { return std::isnan(row[place]); };
  has_gap_ = has_gap_ || (when_ && std::ranges::any_of(when_->used(), is_missing));
  if (when_ && !when_->holds(row)) return;
  has_gap_ = has_gap_ || is_missing(column_);
  last_ = row[column_];
  if (count_ == 0) first_ = last_;
  least_ = std::min(least_, last_);
  greatest_ = std::max(greatest_, last_);

  // Welford's updates keep the digits of a small trend on a large value.
  const double time = row.front();
  const double late = time - mean_time_;
  count_ += 1;
  mean_time_ += late / count_;
  mean_ += (last_ - mean_) / count_;
  covariance_ += late * (last_ - mean_);
  time_variance_ += late * (time - mean_time_);
}

double Measure::value() const {
  if (count_ == 0 || (has_gap_ && spec_.reduce != "last")) return NAN;
  const std::map<std::string, double> reductions{{"last", last_},    {"first", first_},
                                                 {"max", greatest_}, {"min", least_},
                                                 {"mean", mean_},    {"slope", covariance_ / time_variance_}};
  return reductions.at(spec_.reduce);
}

}  // namespace slipstick
