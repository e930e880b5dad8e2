#include "geometry/calculus/tensor2.h"

#include <Eigen/LU>
#include <algorithm>

namespace slipstick {
namespace {

/// The smallest disk touches one, two or three of the others. Each such centre is tried with the radius that
/// it needs, so that round-off cannot leave a disk out.
class EnclosingDisk {
 public:
  explicit EnclosingDisk(std::span<const Tensor2> disks) : disks_(disks) {
    const Tensor2& widest = *std::ranges::max_element(disks, {}, &Tensor2::mean);
    try_centre(widest.deviator);
    for (std::size_t i = 0; i < disks.size() && best.mean > widest.mean; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (!try_pair(disks[i], disks[j])) continue;
        for (std::size_t k = 0; k < j; ++k) try_triple(disks[i], disks[j] - disks[i], disks[k] - disks[i]);
      }
    }
  }

  Tensor2 best{INFINITY, {}};

 private:
  void try_centre(const std::complex<double>& centre) {
    double radius = 0;
    for (const Tensor2& disk : disks_) radius = std::max(radius, (disk - Tensor2{0, centre}).greatest());
    if (radius < best.mean && std::isfinite(centre.real() + centre.imag())) best = {radius, centre};
  }

  /// False if one lies in the other.
  bool try_pair(const Tensor2& one, const Tensor2& other) {
    const Tensor2 apart = other - one;
    if (apart.determinant() >= 0) return false;
    try_centre(one.deviator + apart.greatest() / (2 * apart.spread()) * apart.deviator);
    return true;
  }

  /// Apollonius' problem. The centre is linear in the radius, which then solves a quadratic.
  void try_triple(const Tensor2& first, const Tensor2& to_second, const Tensor2& to_third) {
    Matrix2 centres;
    centres << to_second.deviator.real(), to_second.deviator.imag(), to_third.deviator.real(),
        to_third.deviator.imag();
    if (centres.determinant() == 0) return;
    const Vector2 base = centres.inverse() * Vector2(to_second.determinant(), to_third.determinant()) / -2;
    const Vector2 slope = centres.inverse() * Vector2(to_second.mean, to_third.mean);
    const double half = base.dot(slope);
    const double discriminant = half * half - (slope.squaredNorm() - 1) * base.squaredNorm();
    if (!(discriminant >= 0)) return;
    for (const double root : {std::sqrt(discriminant), -std::sqrt(discriminant)}) {
      if (root == half) continue;
      const Vector2 centre = base + base.squaredNorm() / (root - half) * slope;
      try_centre(first.deviator + std::complex(centre.x(), centre.y()));
    }
  }

  std::span<const Tensor2> disks_;
};

}  // namespace

Tensor2 least_upper_bound(std::span<const Tensor2> tensors) { return EnclosingDisk(tensors).best; }

}  // namespace slipstick
