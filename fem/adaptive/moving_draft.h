#pragma once

#include "geometry/remesh/draft.h"

namespace slipstick {

/// A draft of a sheet, with where its vertices are and how they move. Its edits keep the momentum.
class MovingDraft {
 public:
  struct Properties {
    std::vector<double> density;  ///< By panel, kg/m².
    std::vector<bool> is_held;    ///< By tag: its motion is prescribed.
    bool lies_flat;               ///< As a Shell's.
  };

  MovingDraft(Draft draft, const Points& displacement, const Points& velocity, Properties properties);

  const Draft& draft() const { return draft_; }
  bool is_held(int vertex) const { return properties_.is_held[draft_.vertices()[vertex].tag]; }
  const Vector3& displacement(int vertex) const { return motions_[vertex].displacement; }
  const Vector3& velocity(int vertex) const { return motions_[vertex].velocity; }

  /// A face's corners now, as seen from `origin`. It may belong to a planned edit with these births.
  Matrix3 corners(const PatternFace& face, const Vector3& origin, std::span<const Birth> births = {}) const;
  Eigen::Matrix<double, 3, 2> deformation(const PatternFace& face, std::span<const Birth> births = {}) const;

  /// The change from rest of the angle at a side, rad. It includes the fold.
  double bend_at(Side side) const;

  /// Whether an edit strains its faces by at most `allowance` more than they were.
  bool keeps_shape(const Edit& edit, double allowance) const;

  void apply(const Edit& edit);
  void move(int vertex, const Vector3& by) { motions_[vertex].displacement += by; }
  void set_metric(Side corner, const Tensor2& metric) { draft_.set_metric(corner, metric); }
  void set_leeway(int vertex, double leeway) { draft_.set_leeway(vertex, leeway); }

 private:
  struct Motion {
    Vector3 displacement;
    Vector3 velocity;
    double mass;
  };

  /// Adds `sign` times a third of its mass to each corner, and returns that times its momentum.
  Vector3 weigh(const PatternFace& face, double sign);

  Draft draft_;
  Properties properties_;
  std::vector<Motion> motions_;
};

}  // namespace slipstick
