#pragma once

#include <cstdint>
#include <string>

namespace slipstick {

enum class PlotFormat : std::uint8_t { png, svg, pdf };

/// Its name, which also ends the name of a file.
std::string plot_format_name(PlotFormat format);

/// Throws InputError, at `place`, for an unknown name.
PlotFormat plot_format_named(const std::string& name, const std::string& place);

/// Whether a file is the script of the figure `name`, or its picture in any format.
bool is_figure_file(const std::string& file, const std::string& name);

}  // namespace slipstick
