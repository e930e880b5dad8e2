#include "contact/solvers/curvature_probe.h"

#include <Eigen/Cholesky>

namespace slipstick {
namespace {

/// Directions that nearly depend on each other leave round-off up to this part of their own curvatures.
constexpr double curvature_round_off = 1e-10;

}  // namespace

void CurvatureProbe::add(const Vector& direction, const Vector& image) {
  const Index last = std::ssize(directions_);
  directions_.push_back(direction);
  projected_.conservativeResizeLike(Matrix::Zero(last + 1, last + 1));
  for (Index k = 0; k <= last; ++k) projected_(last, k) = directions_[k].dot(image);
  projected_(last, last) *= 1 + curvature_round_off;
}

bool CurvatureProbe::is_positive() const { return projected_.llt().info() == Eigen::Success; }

}  // namespace slipstick
