#include "contact/problem/pyramid.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace slipstick {

Pyramid::Pyramid(Index facets) : corners_(2, facets), sides_(2, facets) {
  const double turn = 2 * std::numbers::pi / static_cast<double>(facets);
  const auto direction = [&](double k) { return Vector2(std::cos(k * turn), std::sin(k * turn)); };
  for (Index k = 0; k < facets; ++k) {
    corners_.col(k) = direction(static_cast<double>(k));
    sides_.col(k) = direction(static_cast<double>(k) + 0.5) / std::cos(turn / 2);
  }
}

Vector3 Pyramid::project(const Vector3& impulse, double friction) const {
  const double normal = std::max(impulse[0], 0.0);
  const double radius = friction * normal;
  Vector2 tangential = impulse.tail<2>();
  Index side = 0;
  if (sides_.transpose().lazyProduct(tangential).maxCoeff(&side) > radius) {
    const Vector2 from = corners_.col(side);
    const Vector2 along = corners_.col((side + 1) % corners_.cols()) - from;
    tangential =
        radius * from +
        std::clamp((tangential - radius * from).dot(along) / along.squaredNorm(), 0.0, radius) * along;
  }
  return {normal, tangential[0], tangential[1]};
}

Setting Pyramid::setting() {
  return {.name = "facets",
          .default_value = 8.0,
          .help = "The sides of the friction pyramid.",
          .least = 3,
          .most = 128,
          .whole = true};
}

Pyramid Pyramid::from(const Settings& settings) {
  return Pyramid(static_cast<Index>(std::get<double>(settings.at("facets"))));
}

}  // namespace slipstick
