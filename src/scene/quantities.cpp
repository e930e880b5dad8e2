#include "src/scene/quantities.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <map>

#include "geometry/calculus/rotation.h"
#include "src/scene/value.h"

namespace slipstick {

double size_of_unit(const std::string& unit, Quantity quantity, const std::string& column,
                    const std::string& file) {
  static const std::map<Quantity, std::map<std::string, double>> units{
      {Quantity::time, {{"s", 1}, {"sec", 1}, {"ms", 1e-3}}},
      {Quantity::length,
       {{"m", 1}, {"cm", 1e-2}, {"mm", 1e-3}, {"um", 1e-6}, {"\u00b5m", 1e-6}, {"\u03bcm", 1e-6}}},
      {Quantity::speed,
       {{"m/s", 1},
        {"cm/s", 1e-2},
        {"mm/s", 1e-3},
        {"m/min", 1.0 / 60},
        {"mm/min", 1e-3 / 60},
        {"um/s", 1e-6},
        {"\u00b5m/s", 1e-6},
        {"\u03bcm/s", 1e-6}}},
      {Quantity::angle, {{"deg", 1}, {"degrees", 1}, {"°", 1}, {"rad", 1 / degree}}},
      {Quantity::force, {{"kN", 1e3}, {"N", 1}, {"mN", 1e-3}}},
      {Quantity::energy, {{"J", 1}, {"mJ", 1e-3}}},
      {Quantity::pressure, {{"Pa", 1}, {"kPa", 1e3}, {"MPa", 1e6}, {"GPa", 1e9}}},
      {Quantity::ratio, {{"-", 1}, {"1", 1}}}};
  const std::map<std::string, double>& known = units.at(quantity);
  if (unit.empty()) return 1;
  if (known.contains(unit)) return known.at(unit);
  std::vector<std::string> choices;
  std::ranges::transform(known, std::back_inserter(choices), [](const auto& entry) { return entry.first; });
  throw InputError(file, fmt::format("'{}' is not a unit for {}", unit, column), suggest(unit, choices));
}

}  // namespace slipstick
