#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>

#include "src/results/plot.h"

namespace slipstick {
namespace {

/// Okabe and Ito's colours, which readers with colour blindness can tell apart.
constexpr std::array<const char*, 8> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                             "#e69f00", "#56b4e9", "#000000", "#999999"};
constexpr std::array<const char*, 6> tile_colours{"#56b4e9", "#f0e442", "#e8845a",
                                                  "#8fd6b4", "#cc79a7", "#bbbbbb"};
constexpr std::array<int, 7> marks{6, 4, 8, 10, 12, 2, 1};

// In pixels, of which a PDF has 144 to the inch. One panel is then as wide as a journal's column, 8.5 cm,
// with text of 8 points. Two or three fill the width of a page.
constexpr double column_width = 480;
constexpr double narrow_panel_width = 400;
constexpr double panel_height = 360;
constexpr double letter_width = 10;
constexpr double line_height = 24;

std::string terminal_of(PlotFormat format, double width, double height) {
  if (format == PlotFormat::png) return fmt::format("pngcairo size {},{} font 'sans,12'", width, height);
  if (format == PlotFormat::svg)
    return fmt::format("svg size {},{} font 'sans,16' background 'white'", width, height);
  return fmt::format("pdfcairo size {},{} font 'sans,12' fontscale 0.5 pointscale 0.5", width / 144,
                     height / 144);
}

/// gnuplot substitutes nothing between single quotes.
std::string in_quotes(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  return quoted + "'";
}

/// Broken at spaces into lines that fit above the narrowest panel.
std::vector<std::string> title_lines(const std::string& title) {
  constexpr std::size_t most_letters = 36;
  std::vector<std::string> lines;
  std::istringstream words(title);
  for (std::string word; words >> word;) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > most_letters)
      lines.push_back(word);
    else
      lines.back() += " " + word;
  }
  return lines;
}

/// The values that an axis must show.
struct Extent {
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  Extent padded(const Axis& axis, double margin) const {
    if (!axis.names.empty()) return {-0.5, static_cast<double>(axis.names.size()) - 0.5};
    if (axis.logarithmic && margin == 0 && low < high) return *this;
    if (axis.logarithmic)
      return {std::pow(10, std::floor(std::log10(low) - 0.02)),
              std::pow(10, std::ceil(std::log10(high) + 0.02))};
    const double span =
        std::max({(1 + 2 * margin) * (high - low), axis.least_span, 1e-5 * std::max(high, -low), 1e-12});
    return {(low + high - span) / 2, (low + high + span) / 2};
  }
};

bool shows(const Axis& axis, double value) {
  return std::isfinite(value) && (!axis.logarithmic || value > 0);
}

/// A round distance between tics, at which about five fit.
double tic_spacing(const Extent& extent) {
  const double least = (extent.high - extent.low) / 5.5;
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

std::string set_axis(const char* letter, const Axis& axis, const Extent& extent) {
  std::vector<std::string> tics;
  for (std::size_t k = 0; k < axis.names.size(); k += 1 + axis.names.size() / 25) {
    // A tic's label is a format.
    std::string label;
    for (const char c : axis.names[k].substr(axis.names[k].rfind('/') + 1)) label.append(c == '%' ? 2 : 1, c);
    tics.push_back(fmt::format("{} {}", in_quotes(label), k));
  }
  const std::string spacing =
      axis.logarithmic
          ? fmt::format("{:g}", std::pow(10, std::ceil(std::log10(extent.high / extent.low) / 4.5 + 1e-9)))
          : fmt::format("{:g}", tic_spacing(extent));
  return fmt::format(
      "set {0}label {1}; set {0}range [{2:.9e}:{3:.9e}]; {4}set logscale {0}; set format {0} '{5}'; set "
      "{0}tics {6}\n",
      letter, in_quotes(axis.label), extent.low, extent.high, axis.logarithmic ? "" : "un",
      axis.logarithmic ? "%.0e" : "%g", tics.empty() ? spacing : fmt::format("({})", fmt::join(tics, ", ")));
}

class Script {
 public:
  explicit Script(const std::vector<Panel>& panels) {
    for (const Panel& panel : panels) add(panel);
  }

  std::string text(const std::string& name, PlotFormat format) const {
    if (count_ == 0) return "";
    const int columns = count_ <= 3 ? count_ : (count_ == 4 ? 2 : 3);
    const int rows = (count_ + columns - 1) / columns;
    const double right = colour_axis_ ? 150 : 35;
    const double width =
        (columns < 3 ? column_width : narrow_panel_width) * columns + (colour_axis_ ? 100 : 0);
    std::vector<std::string> keys{"NaN notitle"};
    double key_width = 1;
    for (const auto& [title, style] : legend_) {
      keys.push_back(fmt::format("keyentry {} title {}", style, in_quotes(title)));
      key_width = std::max(key_width, letter_width * static_cast<double>(title.size() + 6));
    }
    const double keys_in_row = std::max(1.0, std::floor(width / key_width));
    const double key_rows = std::ceil(static_cast<double>(legend_.size()) / keys_in_row);
    const double top = line_height * (key_rows + title_lines_ + 0.5) + 10;
    const double taller_titles = line_height * std::max(title_lines_ - 1, 0);
    const double height = panel_height * rows + taller_titles * (rows - 1) + top - 30;
    const std::string colour_bar =
        colour_axis_ ? set_axis("cb", *colour_axis_, colour_extent_.padded(*colour_axis_, 0)) +
                           fmt::format(
                               "set palette defined (0 '#ffffcc', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 "
                               "'#2c7fb8')\n"
                               "set colorbox user origin screen {},0.2 size screen {},0.6\n",
                               1 - 135 / width, 20 / width)
                     : "";
    return fmt::format(
        "# Edit a copy of this script, and run it with gnuplot.\nset encoding utf8\n"
        "set terminal {} noenhanced\nif (!exists('is_piped')) set output {}\n\n{}\n{}"
        "set grid linecolor '#cccccc'\nunset key\n"
        "set multiplot layout {},{} margins screen {},{},{},{} spacing screen {},{}\n{}\n"
        "# The legend.\nunset tics; unset border; unset grid; unset title; unset xlabel; unset ylabel; unset "
        "logscale\n"
        "set lmargin at screen 0; set rmargin at screen 1\n"
        "set key at screen 0.5,0.995 center top vertical maxrows {} samplen 2 reverse Left\n"
        "plot [0:1] [0:1] {}\nunset multiplot\n",
        terminal_of(format, width, height), in_quotes(name + "." + plot_format_name(format)), data_,
        colour_bar, rows, columns, 120 / width, 1 - right / width, 65 / height, 1 - top / height, 125 / width,
        (100 + taller_titles) / height, plots_, key_rows, fmt::join(keys, ", \\\n  "));
  }

 private:
  /// The style that this name has in the legend. `make` gets the number of entries before a new one.
  template <class Make>
  std::string style_of(const std::string& name, const Make& make) {
    const auto known = std::ranges::find(legend_, name, &std::pair<std::string, std::string>::first);
    return known != legend_.end() ? known->second : legend_.emplace_back(name, make(legend_.size())).second;
  }

  void draw(const std::string& lines, const std::string& how) {
    if (lines.empty()) return;
    const std::string block = fmt::format("$panel{}_part{}", count_, clauses_.size());
    data_ += fmt::format("{} << END\n{}END\n", block, lines);
    clauses_.push_back(block + " " + how);
  }

  /// Dashes and marks differ too, so that curves which coincide stay visible.
  void add_series(const Panel& panel, const Series& series) {
    std::string lines;
    for (const Vector2& point : series.points) {
      if (!shows(panel.x, point.x()) || !shows(panel.y, point.y())) continue;
      lines += fmt::format("{:.9g} {:.9g}\n", point.x(), point.y());
      x_.add(point.x());
      y_.add(point.y());
    }
    const bool is_joined = panel.x.names.empty() && panel.y.names.empty();
    const std::string style = style_of(series.name, [&](std::size_t k) {
      const std::string ink = fmt::format("linecolor '{}' linewidth 2", colours.at(k % colours.size()));
      if (!panel.marks_points) return fmt::format("with lines {} dashtype {}", ink, 1 + k % 5);
      return fmt::format("with {}points {} pointtype {} pointsize 1.4", is_joined ? "lines" : "", ink,
                         marks.at(k % marks.size()));
    });
    draw(lines, style + (panel.marks_points && is_joined
                             ? fmt::format(" pointinterval {}", 1 + series.points.size() / 40)
                             : ""));
  }

  void add_tiles(const Panel& panel) {
    const std::vector<std::string>& names = panel.colour.names;
    std::vector<std::string> lines(names.size() + 1);
    for (const auto& [x, y, value] : panel.tiles) {
      if (!std::isfinite(value)) continue;
      lines.at(names.empty() ? 0 : static_cast<std::size_t>(value)) +=
          fmt::format("{:.9g} {:.9g} {:.9g} {:.9g} {:.9g}\n", x[0], x[1], y[0], y[1], value);
      for (int end = 0; end < 2; ++end) {
        x_.add(x[end]);
        y_.add(y[end]);
      }
      colour_extent_.add(value);
    }
    if (names.empty() && !lines.front().empty()) {
      colour_axis_ = panel.colour;
      draw(lines.front(), "using 1:3:1:2:3:4:5 with boxxyerror fillstyle solid linecolor palette");
    }
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (lines[k].empty()) continue;
      const auto fill = [&](std::size_t /*entries*/) {
        return fmt::format("with boxxyerror fillstyle solid linecolor '{}'",
                           tile_colours.at(k % tile_colours.size()));
      };
      draw(lines[k], "using 1:3:1:2:3:4 " + style_of(names[k], fill));
    }
  }

  void add_closed_form(const Series& curve) {
    if (std::ranges::none_of(curve.points, [](const Vector2& point) { return point.allFinite(); })) return;
    std::string lines;
    for (const Vector2& point : curve.points)
      lines += point.allFinite() ? fmt::format("{:.9g} {:.9g}\n", point.x(), point.y()) : "\n";
    draw(lines, style_of(curve.name + " ", [&](std::size_t /*entries*/) {
           return fmt::format("with lines linecolor 'black' linewidth 2 dashtype {}",
                              1 + closed_forms_++ % 5);
         }));
  }

  void add(const Panel& panel) {
    x_ = y_ = {};
    clauses_.clear();
    add_tiles(panel);
    for (const Series& series : panel.series) add_series(panel, series);
    if (clauses_.empty()) return;
    for (const Series& curve : panel.closed_forms) add_closed_form(curve);
    const double margin = panel.tiles.empty() ? 0.04 : 0;
    std::vector<std::string> title = title_lines(panel.title);
    title_lines_ = std::max(title_lines_, static_cast<int>(title.size()));
    if (title.empty()) title.emplace_back();
    std::ranges::transform(title, title.begin(), in_quotes);
    plots_ += fmt::format(
        "\nset title {} offset 0,-0.7\n{}{}plot {}\nunset colorbox\n", fmt::join(title, R"(."\n".)"),
        set_axis("x", panel.x, x_.padded(panel.x, panel.marks_points ? margin : 0)),
        set_axis("y", panel.y, y_.padded(panel.y, margin)), fmt::join(clauses_, ", \\\n  "));
    ++count_;
  }

  std::vector<std::pair<std::string, std::string>> legend_;
  std::optional<Axis> colour_axis_;
  Extent colour_extent_;
  std::string data_;
  std::string plots_;
  int count_ = 0;
  int closed_forms_ = 0;
  int title_lines_ = 0;  ///< Of the longest title.

  // Of the panel in hand.
  Extent x_;
  Extent y_;
  std::vector<std::string> clauses_;
};

}  // namespace

std::string gnuplot_script(const std::string& name, const std::vector<Panel>& panels, PlotFormat format) {
  return Script(panels).text(name, format);
}

}  // namespace slipstick
