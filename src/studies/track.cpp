#include "src/studies/track.h"

#include <algorithm>
#include <cmath>

namespace slipstick {

Track::Track(const TimeSpec& clock) {
  const long count = std::min(clock.steps, 100L);
  for (long k = 1; k <= count; ++k) {
    const long step = k * clock.steps / count;
    times_.push_back(static_cast<double>(step) * clock.step);
  }
}

void Track::add(const State& state) {
  mesh_ = state.mesh->placed ? state.mesh->placed : state.mesh;
  const Points now = at_placed_nodes(*state.mesh, state.displacement);
  while (displacements_.size() < times_.size() && times_[displacements_.size()] <= state.time * (1 + 1e-12)) {
    const double past = (state.time - times_[displacements_.size()]) / (state.time - last_time_);
    displacements_.emplace_back(now + past * (last_ - now));
  }
  last_ = now;
  last_time_ = state.time;
}

double Track::distance_from(const Track& other) const {
  const bool are_whole =
      displacements_.size() == times_.size() && other.displacements_.size() == times_.size();
  if (!are_whole || !mesh_ || !other.mesh_ || mesh_->node_count() != other.mesh_->node_count() ||
      mesh_->rest != other.mesh_->rest)
    return NAN;
  double greatest = 0;
  for (std::size_t k = 0; k < times_.size(); ++k) {
    greatest = std::max(
        greatest, (displacements_[k] - other.displacements_[k]).colwise().squaredNorm().dot(mesh_->mass));
  }
  return std::sqrt(greatest / mesh_->mass.sum());
}

Vector3 Track::extent() const {
  Vector3 low = mesh_->rest.rowwise().minCoeff();
  Vector3 high = mesh_->rest.rowwise().maxCoeff();
  for (const Points& displacement : displacements_) {
    low = low.cwiseMin((mesh_->rest + displacement).rowwise().minCoeff());
    high = high.cwiseMax((mesh_->rest + displacement).rowwise().maxCoeff());
  }
  return high - low;
}

}  // namespace slipstick
