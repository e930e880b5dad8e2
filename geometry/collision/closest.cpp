#include "geometry/collision/closest.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

namespace slipstick {
namespace {

/// The pair's separation is `offset` − s `first` − t `second`, with the parameters s and t of its two points.
struct Span {
  Vector3 offset;
  Vector3 first;
  Vector3 second;
  Vector3 cross;

  [[gnu::always_inline]] Span(PairKind kind, const PairVertices& x) {
    const bool is_face = kind == PairKind::vertex_face;
    offset = x.col(0) - x.col(is_face ? 1 : 2);
    first = is_face ? x.col(2) - x.col(1) : x.col(0) - x.col(1);
    second = x.col(3) - x.col(is_face ? 1 : 2);
    cross = first.cross(second);
  }

  /// Below this sine, round-off would decide the normal.
  bool has_plane() const { return cross.squaredNorm() > 1e-16 * first.squaredNorm() * second.squaredNorm(); }

  Vector2 facing() const {
    const Vector3 turned = cross.cross(offset) / cross.squaredNorm();
    return {turned.dot(second), -turned.dot(first)};
  }
};

PairWeights weights_of(PairKind kind, const Vector2& at) {
  const double s = at[0];
  const double t = at[1];
  return kind == PairKind::vertex_face ? PairWeights(1, s + t - 1, -s, -t) : PairWeights(1 - s, s, t - 1, -t);
}

}  // namespace

ClosestPoints closest_points(PairKind kind, const PairVertices& x) {
  const Span span(kind, x);
  const bool is_face = kind == PairKind::vertex_face;
  if (span.has_plane()) {
    const Vector2 at = span.facing();
    if (at.minCoeff() >= 0 && (is_face ? at.sum() : at.maxCoeff()) <= 1) {
      const Vector3 normal = span.cross.normalized();
      const double height = normal.dot(span.offset);
      return {weights_of(kind, at), std::abs(height), height < 0 ? -normal : normal};
    }
  }

  // The nearest points lie on the border of the parameters' triangle or square.
  Vector2 best = Vector2::Zero();
  Vector3 shortest = span.offset;
  const auto try_side = [&](const Vector2& from, const Vector2& along) __attribute__((always_inline)) {
    const Vector3 start = span.offset - from[0] * span.first - from[1] * span.second;
    const Vector3 way = along[0] * span.first + along[1] * span.second;
    const double reach = start.dot(way);
    const double fraction = reach > 0 ? std::min(1.0, reach / way.squaredNorm()) : 0;
    const Vector3 apart = start - fraction * way;
    if (apart.squaredNorm() >= shortest.squaredNorm()) return;
    shortest = apart;
    best = from + fraction * along;
  };
  try_side({0, 0}, {1, 0});
  try_side({0, 0}, {0, 1});
  try_side({1, 0}, {is_face ? -1 : 0, 1});
  if (!is_face) try_side({0, 1}, {1, 0});
  return {weights_of(kind, best), shortest.norm(), shortest.normalized()};
}

Vector3 plane_normal(PairKind kind, const PairVertices& x) {
  const Span span(kind, x);
  return span.has_plane() ? span.cross.normalized() : Vector3::Zero();
}

PairWeights facing_points(PairKind kind, const PairVertices& x) {
  return weights_of(kind, Span(kind, x).facing());
}

}  // namespace slipstick
