#pragma once

#include "contact/detection/swept_motion.h"
#include "geometry/shapes/support.h"

namespace slipstick {

/// The swept motion of one body's surface relative to one convex shape. The surface keeps a distance from the
/// shape, called its radius: half the thickness of a sheet, or the skin of a solid's inset surface. All
/// points are in the shape's frame.
class ShapeSweep {
 public:
  struct Path {
    Vector3 from;
    Vector3 still;  ///< Where the node ends if only the shape moves.
    Vector3 to;
    double distance;  ///< The signed distance of `to` from the shape, m.
  };

  /// The tangent plane at which to linearise a feature's gap.
  struct Meeting {
    Nearest nearest;
    double time = 1;       ///< The fraction of the motion at which it was taken.
    double clearance = 0;  ///< The distance that defines an earlier time, m.
  };

  /// `start` and `end` take the place of the displacements in `swept`.
  ShapeSweep(const SweptMotion& swept, int obstacle, const CollisionMesh::Part& part, const Points& start,
             const Points& end);

  const Shape& shape() const { return shape_; }
  const Matrix3& rotation() const { return after_.rotation; }  ///< From the shape's axes to the world's.
  bool is_swept() const { return is_swept_; }                  ///< As in `Derivation`.
  const Path& path_of(int node) const { return paths_[node - first_node_]; }

  /// A feature's corners at one point of their paths.
  Simplex corners(std::span<const int> nodes, Vector3 Path::* when) const;

  /// A quick rejection of a feature whose radius is given, m.
  bool is_far(std::span<const int> nodes, double radius) const;

  /// The radius of the shape's curved side, m. Zero if it has none, or if a node ends beyond a cylinder's
  /// rim or nearer to its cap.
  double roundness(std::span<const int> nodes) const;

  /// Whether a feature that moves between these corners starts on another side of the shape than the one that
  /// it is nearest to `at_end`. Its `radius` and the distance `kept` are as in `meet`.
  static bool comes_round(const Simplex& from, const Simplex& to, const Nearest& at_end, double radius,
                          double kept);

  /// The gap up to which a feature is listed, if it moves by `move` and its gap changes by `closing`. All in
  /// m.
  double margin(double radius, double move, double closing) const;

  /// For a feature that moves between these corners, and is `at_end` nearest to the shape. It is to keep the
  /// distance `kept`, which is at most its `radius`. Nothing if it stays clear, or if its boundary comes
  /// nearer than its interior does. With `meets_at_impact`, one that ends inside is taken where it entered.
  std::optional<Meeting> meet(const Simplex& from, const Simplex& to, const Nearest& at_end, double radius,
                              double kept, bool meets_at_impact = false) const;

 private:
  const Shape& shape_;
  Pose after_;
  int first_node_;
  const SweptMotion& swept_;
  std::vector<Path> paths_;
  bool is_swept_;
};

/// A feature needs no candidate if one of its points ends farther from the shape than this. Its swept corners
/// lie within `extent` of that point, and it has this `radius`. All in m.
double far_distance(const SweptMotion& swept, double extent, double radius);

/// The distance of a feature's nearest point from its plane, if the feature has the corners `x`, m.
inline double gap_at(const Nearest& nearest, const Simplex& x) {
  return nearest.plane.gap(x * nearest.weights.head(x.cols()));
}

}  // namespace slipstick
