#include "src/results/plot_format.h"

#include <slipstick/errors.h>

#include <algorithm>
#include <array>

namespace slipstick {
namespace {

constexpr std::array plot_format_names{"png", "svg", "pdf"};

}  // namespace

std::string plot_format_name(PlotFormat format) {
  return plot_format_names.at(static_cast<std::size_t>(format));
}

PlotFormat plot_format_named(const std::string& name, const std::string& place) {
  const auto* found = std::ranges::find(plot_format_names, name);
  if (found == plot_format_names.end())
    throw InputError(place, "'" + name + "' is no format for plots", "Choose png, svg or pdf.");
  return static_cast<PlotFormat>(found - plot_format_names.begin());
}

bool is_figure_file(const std::string& file, const std::string& name) {
  return file == name + ".gp" || std::ranges::any_of(plot_format_names, [&](const char* ending) {
           return file == name + "." + ending;
         });
}

}  // namespace slipstick
