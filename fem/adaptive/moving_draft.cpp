#include "fem/adaptive/moving_draft.h"

#include <Eigen/Geometry>
#include <algorithm>

namespace slipstick {

MovingDraft::MovingDraft(Draft draft, const Points& displacement, const Points& velocity,
                         Properties properties)
    : draft_(std::move(draft)), properties_(std::move(properties)) {
  for (Index v = 0; v < velocity.cols(); ++v) motions_.push_back({displacement.col(v), velocity.col(v), 0});
  for (const DraftFace& face : draft_.faces()) weigh(face, 1);
}

Vector3 MovingDraft::weigh(const PatternFace& face, double sign) {
  const double third = sign * properties_.density[face.panel] * area_of(face.places) / 3;
  Vector3 momentum = Vector3::Zero();
  for (const int vertex : face.vertices) {
    motions_[vertex].mass += third;
    momentum += third * motions_[vertex].velocity;
  }
  return momentum;
}

Matrix3 MovingDraft::corners(const PatternFace& face, const Vector3& origin,
                             std::span<const Birth> births) const {
  const auto position = [&](int vertex) -> Vector3 {
    return (draft_.vertices()[vertex].rest - origin) + displacement(vertex);
  };
  Matrix3 x;
  for (int k = 0; k < 3; ++k) {
    const int vertex = face.vertices[k];
    const Birth own =
        vertex < std::ssize(motions_) ? Birth{vertex, vertex, 0} : births[vertex - motions_.size()];
    x.col(k) = position(own.from);
    if (own.share > 0) x.col(k) += own.share * (position(own.to) - position(own.from));
  }
  return x;
}

Eigen::Matrix<double, 3, 2> MovingDraft::deformation(const PatternFace& face,
                                                     std::span<const Birth> births) const {
  return gradient_over(face.places, corners(face, draft_.vertices().front().rest, births));
}

double MovingDraft::bend_at(Side side) const {
  const std::optional<Side> twin = draft_.across(side);
  if (!twin) return 0;
  const DraftFace& one = draft_.faces()[side.face];
  const DraftFace& other = draft_.faces()[twin->face];
  const int from = draft_.from(side);
  const auto angle = [&](double moved) {
    const auto way_to = [&](int vertex) -> Vector3 {
      return (draft_.vertices()[vertex].rest - draft_.vertices()[from].rest) +
             moved * (displacement(vertex) - displacement(from));
    };
    const Vector3 edge = way_to(draft_.to(side));
    const Vector3 far = way_to(other.vertices[twin->k]);
    const Vector3 normal = edge.cross(way_to(one.vertices[side.k]));
    return std::atan2(edge.norm() * normal.dot(far), normal.dot(far.cross(edge)));
  };
  return angle(1) - (properties_.lies_flat || one.panel == other.panel ? 0 : angle(0));
}

bool MovingDraft::keeps_shape(const Edit& edit, double allowance) const {
  return std::ranges::all_of(edit.patches, [&](const Patch& patch) {
    // Of the squared stretches.
    double least = 1;
    double greatest = 1;
    Vector3 normal = Vector3::Zero();
    for (const int f : patch.removed) {
      const Eigen::Matrix<double, 3, 2> before = deformation(draft_.faces()[f]);
      least = std::min(least, Tensor2::gram(before).least());
      greatest = std::max(greatest, Tensor2::gram(before).greatest());
      normal += area_of(draft_.faces()[f].places) * before.col(0).cross(before.col(1));
    }
    return std::ranges::all_of(patch.added, [&](const DraftFace& face) {
      const Eigen::Matrix<double, 3, 2> after = deformation(face, edit.births);
      return Tensor2::gram(after).least() >= (1 - 2 * allowance) * least &&
             Tensor2::gram(after).greatest() <= (1 + 2 * allowance) * greatest &&
             normal.dot(after.col(0).cross(after.col(1))) > 0;
    });
  });
}

void MovingDraft::apply(const Edit& edit) {
  for (const Birth& birth : edit.births) {
    const Motion from = motions_[birth.from];
    const Motion to = motions_[birth.to];
    motions_.push_back({from.displacement + birth.share * (to.displacement - from.displacement),
                        from.velocity + birth.share * (to.velocity - from.velocity), 0});
  }
  Vector3 lost = Vector3::Zero();
  double lost_mass = 0;
  std::vector<int> corners;
  for (const Patch& patch : edit.patches) {
    for (const int face : patch.removed) {
      lost -= weigh(draft_.faces()[face], -1);
      lost_mass += properties_.density[draft_.faces()[face].panel] * area_of(draft_.faces()[face].places);
    }
    for (const DraftFace& face : patch.added) {
      lost -= weigh(face, 1);
      lost_mass -= properties_.density[face.panel] * area_of(face.places);
      corners.insert(corners.end(), face.vertices.begin(), face.vertices.end());
    }
  }
  draft_.apply(edit);
  if (!edit.reshapes) return;
  // The least change that restores the momentum is the same for all the corners.
  lost -= lost_mass * velocity(corners.front());
  std::ranges::sort(corners);
  corners.erase(std::ranges::unique(corners).begin(), corners.end());
  std::erase_if(corners, [&](int vertex) { return is_held(vertex); });
  double mass = 0;
  for (const int vertex : corners) mass += motions_[vertex].mass;
  for (const int vertex : corners) motions_[vertex].velocity += lost / mass;
}

}  // namespace slipstick
