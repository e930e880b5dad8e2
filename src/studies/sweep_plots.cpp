#include "src/studies/sweep_plots.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "src/results/outcome.h"
#include "src/results/plot.h"

namespace slipstick {
namespace {

constexpr long max_plotted_runs = 100'000;
constexpr std::size_t max_panels = 36;
const std::vector<std::string> plotted_outcomes = [] {
  std::vector<std::string> names(outcome_names.begin(), outcome_names.end());
  names.emplace_back("failed");
  return names;
}();

/// The values of a dimension's keys at one position.
std::string label_of(const RunGrid::Dimension& dimension, std::size_t position,
                     const Labels* keys = nullptr) {
  std::vector<std::string> parts;
  parts.reserve(dimension.size());
  for (const Variation& one : dimension)
    parts.push_back((keys != nullptr ? keys->of(one.key) + " = " : "") + one.values[position]);
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// One dimension of the grid along an axis: at the values of its first key that has distinct numbers, and
/// else at named places.
struct Scale {
  explicit Scale(const RunGrid::Dimension& dimension) : is_single(dimension.size() == 1) {
    const auto numeric =
        std::ranges::find_if(dimension, [&](const Variation& one) { return take_places(one); });
    is_numeric = numeric != dimension.end();
    const Variation& main = is_numeric ? *numeric : dimension.front();
    axis = {main.key, is_numeric && main.logarithmic && sorted.front() > 0};
    for (const Variation& other : dimension) {
      if (&other != &main) axis.label += (is_numeric ? ", with " : ", ") + other.key;
    }
    if (is_numeric) return;
    std::iota(places.begin(), places.end(), 0);
    sorted = places;
    for (std::size_t k = 0; k < places.size(); ++k) axis.names.push_back(label_of(dimension, k));
  }

  bool take_places(const Variation& variation) {
    places.clear();
    for (const std::string& value : variation.values) places.push_back(as_number(value).value_or(INFINITY));
    sorted = places;
    std::ranges::sort(sorted);
    return std::isfinite(sorted.back()) && std::ranges::adjacent_find(sorted) == sorted.end();
  }

  /// A place's cell reaches halfway to its neighbours.
  Vector2 cell(std::size_t position) const {
    const auto flat = [&](std::size_t k) { return axis.logarithmic ? std::log(sorted[k]) : sorted[k]; };
    const std::size_t k = std::ranges::lower_bound(sorted, places[position]) - sorted.begin();
    const std::size_t last = sorted.size() - 1;
    const auto half_gap = [&](std::size_t above) {
      return last == 0 ? 0.5 : (flat(above) - flat(above - 1)) / 2;
    };
    const Vector2 ends(flat(k) - half_gap(std::max<std::size_t>(k, 1)),
                       flat(k) + half_gap(std::min(k + 1, last)));
    if (axis.logarithmic) return ends.array().exp();
    // Values that are all positive may have no meaning below zero.
    return sorted.front() > 0 ? ends.cwiseMax(0).eval() : ends;
  }

  double between_ends(double part) const {
    const double low = cell(std::ranges::min_element(places) - places.begin())[0];
    const double high = cell(std::ranges::max_element(places) - places.begin())[1];
    return axis.logarithmic ? low * std::pow(high / low, part) : std::lerp(low, high, part);
  }

  Axis axis;
  std::vector<double> places;
  std::vector<double> sorted;
  bool is_numeric;
  bool is_single;  ///< It has one key only.
};

class SweepPlotter {
 public:
  SweepPlotter(const Sweep& sweep, const Labels& labels) : sweep_(sweep), labels_(labels) {
    for (const RunGrid::Dimension& dimension : sweep.grid.dimensions()) scales_.emplace_back(dimension);
    // Numbers make the better axes, and names the better panels.
    order_.resize(scales_.size());
    std::iota(order_.begin(), order_.end(), 0);
    // Keys that move together, such as methods with their steps, are the first to give way.
    if (order_.size() > 2)
      std::ranges::stable_partition(order_, [&](std::size_t d) { return scales_[d].is_single; });
    std::ranges::stable_partition(
        order_, [&](std::size_t d) { return scales_[d].is_numeric && scales_[d].places.size() > 1; });
    is_map_ = scales_.size() > 1;
  }

  std::size_t panel_count() const {
    std::size_t count = 1;
    for (std::size_t k = 2; k < order_.size(); ++k) count *= scales_[order_[k]].places.size();
    return count;
  }

  std::vector<Panel> panels(const std::string& column, Journal& journal) const {
    const bool is_outcome = column.ends_with(".outcome");
    const Axis shown = is_outcome ? Axis{.label = column, .names = plotted_outcomes} : Axis{column};
    std::vector<Panel> all(panel_count());
    for (long run = 0; run < sweep_.grid.size(); ++run) {
      const std::vector<std::size_t> at = sweep_.grid.positions(run);
      std::size_t index = 0;
      for (std::size_t k = 2; k < order_.size(); ++k)
        index = index * scales_[order_[k]].places.size() + at[order_[k]];
      Panel& panel = all[index];
      if (panel.x.label.empty()) panel = empty_panel(shown, run);
      const double value = journal.has(run) ? value_of(journal.read(run), column) : NAN;
      if (is_map_) {
        panel.tiles.push_back({scale(0).cell(at[order_[0]]), scale(1).cell(at[order_[1]]), value});
      } else {
        panel.series.front().points.emplace_back(scale(0).places[at[0]], value);
      }
    }
    if (!is_map_)
      std::ranges::sort(all.front().series.front().points, {},
                        [](const Vector2& point) { return point.x(); });
    return all;
  }

 private:
  const Scale& scale(std::size_t k) const { return scales_[order_[k]]; }

  static double value_of(Json record, const std::string& column) {
    const Json& value =
        column.ends_with(".outcome") && record["status"] != "ok" ? record["status"] : record[column];
    if (value.is_string())
      return static_cast<double>(std::ranges::find(plotted_outcomes, value.get<std::string>()) -
                                 plotted_outcomes.begin());
    return value.is_number() ? value.get<double>() : NAN;
  }

  Panel empty_panel(const Axis& shown, long run) const {
    Panel panel{
        .x = scale(0).axis, .y = is_map_ ? scale(1).axis : shown, .marks_points = true, .colour = shown};
    const std::vector<std::size_t> at = sweep_.grid.positions(run);
    for (std::size_t k = 2; k < order_.size(); ++k) {
      panel.title +=
          (k > 2 ? ", " : "") + label_of(sweep_.grid.dimensions()[order_[k]], at[order_[k]], &labels_);
    }
    if (!is_map_) panel.series.push_back({"simulated"});
    add_curves(run, 0, panel);
    if (is_map_) add_curves(run, 1, panel);
    return panel;
  }

  /// Every plotted column asks for the same ones.
  const std::vector<CurveSpec>& curves_under(const std::vector<std::string>& overrides) const {
    const auto [entry, is_new] = curves_.try_emplace(overrides);
    if (is_new) entry->second = sweep_.scene.parse_curves(overrides);
    return entry->second;
  }

  /// The scene's curves that give the other axis's quantity, as this axis's key runs through its range.
  void add_curves(long run, std::size_t along, Panel& panel) const {
    const Scale& source = scale(along);
    // Keys that move together leave a formula undefined between the runs.
    if (!source.is_numeric || !scale(0).is_single || (is_map_ && !scale(1).is_single)) return;
    const std::string& other = along == 0 ? panel.y.label : panel.x.label;
    std::map<std::string, Series> curves;
    constexpr int samples = 200;
    for (int k = 0; k <= samples; ++k) {
      const double place = source.between_ends(static_cast<double>(k) / samples);
      std::vector<std::string> overrides = sweep_.overrides_of(run);
      overrides.push_back(fmt::format("{}={:.17e}", source.axis.label, place));
      for (const CurveSpec& curve : curves_under(overrides)) {
        if (curve.of == other)
          curves[curve.name].points.push_back(along == 0 ? Vector2(place, curve.value)
                                                         : Vector2(curve.value, place));
      }
    }
    for (auto& [name, curve] : curves)
      panel.closed_forms.push_back({labels_.of_curve(name), std::move(curve.points)});
  }

  const Sweep& sweep_;
  const Labels& labels_;
  std::vector<Scale> scales_;
  std::vector<std::size_t> order_;  ///< The dimensions along x, along y, and across the panels.
  bool is_map_;
  mutable std::map<std::vector<std::string>, std::vector<CurveSpec>> curves_;
};

}  // namespace

Notes plot_sweep(const Sweep& sweep, const Labels& labels, PlotFormat format, Journal& journal,
                 ResultFolder& folder) {
  if (sweep.grid.size() > max_plotted_runs)
    return {fmt::format("a sweep of over {} runs gets no plots", max_plotted_runs)};
  const SweepPlotter plotter(sweep, labels);
  if (plotter.panel_count() > max_panels)
    return {fmt::format("there are no plots, since each would need over {} panels", max_panels)};
  Notes notes;
  for (const std::string& column : sweep.plotted) {
    std::vector<Panel> panels = plotter.panels(column, journal);
    for (Panel& panel : panels) {
      for (Axis* axis : {&panel.x, &panel.y, &panel.colour}) axis->label = labels.of(axis->label);
    }
    write_figure(folder, "sweep_" + column, panels, format, notes);
  }
  return notes;
}

}  // namespace slipstick
