#pragma once

#include <algorithm>
#include <cmath>

#include "src/results/plot.h"

// Lengths are in pixels, of which a PDF has 144 to the inch.
namespace slipstick::plot {

/// Those of the widest terminal, which is SVG.
inline constexpr double letter_width = 11.2;
inline constexpr double line_height = 24;

/// A label or a title may be this much longer than its frame, since most letters are narrower than that.
inline constexpr double label_overhang = 3 * line_height;

/// gnuplot substitutes nothing between single quotes.
std::string in_quotes(const std::string& text);

/// Text in lines, as gnuplot takes it.
class Caption {
 public:
  /// It breaks after commas, then at spaces, and inside a word that is wider than `room` by itself.
  explicit Caption(const std::string& text, double room = INFINITY);

  double width() const;
  double height() const { return line_height * static_cast<double>(lines_.size()); }
  std::string quoted() const;

 private:
  std::vector<std::string> lines_;
};

/// The values that an axis must show.
struct Extent {
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  bool holds(double value) const { return low <= value && value <= high; }

  /// `margin` is the part that is added at each end of a linear axis.
  Extent padded(const Axis& axis, double margin) const;
};

/// An axis with its range, its tics and its label, for a given length.
class DrawnAxis {
 public:
  DrawnAxis(const Axis& axis, const Extent& extent, double length, bool is_upright);

  /// The room that its tics and its label take beside it.
  double depth() const;

  /// How far a tic's text may reach beyond its ends.
  double overhang() const;

  /// `letter` is gnuplot's name for it: x, y or cb.
  std::string commands(const char* letter) const;

 private:
  void place_names(const std::vector<std::string>& names);
  void place_powers();
  void place_evenly();
  void add_tic(double place, const Caption& caption, std::vector<std::string>& list);

  Extent extent_;
  double length_;
  bool is_upright_;
  bool is_logarithmic_;
  int digits_;
  Caption label_;
  std::string tics_;
  double tic_width_ = 0;
  double tic_height_ = line_height;
  bool is_turned_ = false;  ///< The texts of its tics stand at a right angle to it.
};

}  // namespace slipstick::plot
