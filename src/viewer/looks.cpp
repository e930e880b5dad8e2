#include "src/viewer/looks.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <cmath>

#include "src/scene/value.h"
#include "src/studies/grid.h"

namespace slipstick::viewer {
namespace {

/// NaN for a part that is no number.
std::array<double, 2> two_numbers(const std::string& text, char between) {
  const std::size_t middle = text.find(between);
  if (middle == std::string::npos) return {NAN, NAN};
  return {as_number(text.substr(0, middle)).value_or(NAN), as_number(text.substr(middle + 1)).value_or(NAN)};
}

}  // namespace

Looks::Looks(const cli::Arguments& arguments, std::array<int, 2> usual_size)
    : has_wireframe(arguments.has("wireframe")),
      has_springs(arguments.has("springs")),
      has_forces(arguments.has("forces")),
      size(usual_size) {
  if (const auto colour = arguments.text("colour")) {
    const std::vector<std::string> names{"body", "stress", "contact"};
    const auto found = std::ranges::find(names, *colour);
    if (found == names.end())
      throw InputError("--colour", fmt::format("it cannot be '{}'", *colour), suggest(*colour, names));
    colouring = static_cast<Colouring>(found - names.begin());
  }
  if (const auto angles = arguments.text("camera")) {
    camera = two_numbers(*angles, ',');
    if (!std::isfinite(camera[0]) || !(std::abs(camera[1]) <= 90))
      throw InputError("--camera", fmt::format("'{}' is no turn and rise", *angles),
                       "Give degrees as in 30,20, with a rise of at most 90.");
  }
  if (const auto pixels = arguments.text("size")) {
    const auto [width, height] = two_numbers(*pixels, 'x');
    const auto fits = [](double side) { return side >= 64 && side <= 8192; };
    if (!fits(width) || !fits(height))
      throw InputError("--size", fmt::format("'{}' is no size", *pixels),
                       "Give pixels from 64 to 8192, as in 960x720.");
    size = {static_cast<int>(width), static_cast<int>(height)};
  }
}

}  // namespace slipstick::viewer
