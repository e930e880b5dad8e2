#pragma once

#include <string>

namespace slipstick {

enum class Quantity { time, length, speed, angle, force, energy, pressure, ratio };

/// A unit from a table's header, in SI or in degrees. No unit counts as that one. Throws InputError, which
/// names the column and the file, if it is unknown or of another quantity.
double size_of_unit(const std::string& unit, Quantity quantity, const std::string& column,
                    const std::string& file);

}  // namespace slipstick
