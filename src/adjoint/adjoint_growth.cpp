#include "src/adjoint/adjoint_growth.h"

#include <fmt/format.h>

#include <cmath>

namespace slipstick {
namespace {

// On a drape with a rough loss, the exact derivative is off by about its own size at the first value. A block
// that topples reaches the second only from within a thousandth of its balance.
constexpr double suspect_growth = 3;
constexpr double explosive_growth = 1e3;

}  // namespace

double AdjointGrowth::size_of(const Points& values) const {
  Vector masses = mesh_.mass;
  // A rigid body's vertices have next to no mass of their own.
  for (const RigidBody* rigid : mesh_.rigids) rigid->part(masses).setConstant(rigid->mass / frame_size);
  return std::sqrt(values.colwise().squaredNorm().dot(masses.cwiseInverse()));
}

bool AdjointGrowth::is_suspect() const { return !(greatest_ < suspect_growth); }

std::string AdjointGrowth::describe() const {
  return fmt::format("the run amplifies a small kick before t = {:g} s up to {:.2g} times", onset_,
                     greatest_);
}

bool AdjointGrowth::has_exploded() const { return !(greatest_ < explosive_growth); }

void AdjointGrowth::add_loss(const StateCotangent& cotangent, const ReactionCotangent& reactions,
                             double step) {
  by_position_ += size_of(cotangent.now.position - last_.now.position);
  by_velocity_ += size_of(cotangent.now.velocity - last_.now.velocity) + step * by_position_;
  // A reaction can at most stop all the bodies within one step.
  by_velocity_ += (reactions.obstacles.norm() + reactions.pins.norm()) * std::sqrt(mesh_.mass.sum()) / step;
}

void AdjointGrowth::follow(double time, const StateCotangent& cotangent) {
  const double growth =
      by_velocity_ > 0 ? size_of(cotangent.now.velocity + cotangent.previous.velocity) / by_velocity_ : 0;
  if (!is_suspect()) onset_ = time;
  greatest_ = std::max(growth, greatest_);
  last_ = cotangent;
}

}  // namespace slipstick
