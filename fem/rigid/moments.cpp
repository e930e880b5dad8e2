#include "fem/rigid/moments.h"

#include <Eigen/LU>
#include <numbers>

namespace slipstick {
namespace {

VolumeMoments about_y(double volume, double across, double along) {
  return {volume, Vector3::Zero(), Vector3(across, along, across).asDiagonal()};
}

struct ShapeMoments {
  VolumeMoments operator()(const Plane& /*plane*/) const { return about_y(INFINITY, INFINITY, INFINITY); }
  VolumeMoments operator()(const Sphere& sphere) const { return (*this)(Capsule{sphere.radius, 0}); }

  VolumeMoments operator()(const Box& box) const {
    return {box.size.prod(), Vector3::Zero(), (box.size.cwiseAbs2() / 12).asDiagonal()};
  }

  VolumeMoments operator()(const Cylinder& cylinder) const {
    const auto [r, length] = cylinder;
    return about_y(std::numbers::pi * r * r * length, r * r / 4, length * length / 12);
  }

  // The centre of each cap lies 3r/8 beyond the end of the shaft.
  VolumeMoments operator()(const Capsule& capsule) const {
    const auto [r, length] = capsule;
    const double shaft = std::numbers::pi * r * r * length;
    const double caps = 4 * std::numbers::pi * r * r * r / 3;
    const double along =
        shaft * length * length / 12 + caps * (r * r / 5 + length * (3 * r / 8 + length / 4));
    return about_y(shaft + caps, r * r * (shaft / 4 + caps / 5) / (shaft + caps), along / (shaft + caps));
  }
};

}  // namespace

VolumeMoments moments_of(const Shape& shape) { return std::visit(ShapeMoments{}, shape); }

// It sums the signed tetrahedra between one apex and each face (Tonon 2004).
VolumeMoments moments_of(const TriangleMesh& surface) {
  const Vector3 apex = surface.vertices.rowwise().mean();
  double volume = 0;
  Vector3 first = Vector3::Zero();
  Matrix3 second = Matrix3::Zero();
  for (const Triangle& face : surface.triangles) {
    const Matrix3 x = surface.vertices(Eigen::indexing::all, face).colwise() - apex;
    const Vector3 sum = x.rowwise().sum();
    const double own = x.determinant() / 6;
    volume += own;
    first += own / 4 * sum;
    second += own / 20 * (x * x.transpose() + sum * sum.transpose());
  }
  const Vector3 centre = first / volume;
  return {volume, apex + centre, second / volume - centre * centre.transpose()};
}

}  // namespace slipstick
