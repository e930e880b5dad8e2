#pragma once

#include <vector>

#include "geometry/mesh/mesh.h"
#include "src/results/folder.h"
#include "src/results/plot_format.h"

namespace slipstick {

/// Series of one name look alike in all the panels of a figure.
struct Series {
  std::string name;
  std::vector<Vector2> points;
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  double least_span = 0;           ///< Of a linear axis, so that noise looks flat.
  std::vector<std::string> names;  ///< If there are any, they stand at 0, 1, 2 and so on.
};

/// A coloured rectangle of a map.
struct Tile {
  Vector2 x;
  Vector2 y;
  double value;
};

struct Panel {
  Axis x;
  Axis y;
  std::vector<Series> series;
  bool marks_points = false;
  std::string title;
  std::vector<Tile> tiles;
  Axis colour;                       ///< Of the tiles. All panels share its range.
  std::vector<Series> closed_forms;  ///< They do not widen the axes, and NaN breaks them.
};

/// The script that draws the picture NAME, with its data. Empty if there is nothing to show.
std::string gnuplot_script(const std::string& name, const std::vector<Panel>& panels, PlotFormat format);

/// Writes that script as NAME.gp, and has gnuplot run it. If gnuplot fails, that is a note and the script
/// stays.
void write_figure(ResultFolder& folder, const std::string& name, const std::vector<Panel>& panels,
                  PlotFormat format, Notes& notes);

}  // namespace slipstick
