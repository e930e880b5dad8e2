#include "contact/detection/broad_phase.h"

#include <Eigen/Geometry>
#include <utility>

namespace slipstick {
namespace {

constexpr int no_corner = -1;

/// Enough face pairs to run long loops, and few enough that their features stay in the first cache.
constexpr std::size_t face_pairs_per_batch = 64;

/// 1 or 0, without a branch.
int is_corner(int vertex, const Triangle& face) {
  return int{vertex == face[0]} | int{vertex == face[1]} | int{vertex == face[2]};
}

}  // namespace

/// Two faces make at most six pairs of a vertex and a face, and nine of edges.
struct BroadPhase::Batch {
  /// A list that grows without a branch. Whether a pair passes a test is too random for branch prediction.
  template <class Item, std::size_t capacity>
  class Sieve {
   public:
    void add_if(bool passes, const Item& item) {
      items_[size_] = item;
      size_ += static_cast<std::size_t>(passes);
    }

    bool is_full() const { return size_ == capacity; }

    /// Empties it. The items stay valid until the next is added.
    std::span<const Item> take() { return {items_.data(), std::exchange(size_, 0)}; }

   private:
    std::array<Item, capacity> items_;
    std::size_t size_ = 0;
  };

  Sieve<std::array<int, 2>, face_pairs_per_batch> faces;
  Sieve<std::array<int, 2>, 6 * face_pairs_per_batch> vertex_faces;
  Sieve<std::array<int, 2>, 9 * face_pairs_per_batch> edges;
  Sieve<FeaturePair, 15 * face_pairs_per_batch> meeting;
};

std::vector<MovingBox> vertex_boxes(const Points& start, const Points& end, const Vector& reach) {
  std::vector<MovingBox> boxes(start.cols());
  for (Index v = 0; v < start.cols(); ++v) boxes[v] = MovingBox::around(start.col(v), end.col(v), reach[v]);
  return boxes;
}

BroadPhase::BroadPhase(const FaceHierarchy& surfaces, const Points& start, const Points& end,
                       const Vector& reach)
    : surfaces_(surfaces),
      vertex_boxes_(vertex_boxes(start, end, reach)),
      smooth_corners_(surfaces.faces.size(), {no_corner, no_corner, no_corner}) {
  face_boxes_.reserve(surfaces.faces.size());
  for (const auto& [a, b, c] : surfaces.faces)
    face_boxes_.push_back(vertex_boxes_[a] | vertex_boxes_[b] | vertex_boxes_[c]);
  boxes_ = surfaces.hierarchy.fit(face_boxes_);
}

void BroadPhase::skip_smooth_fans(const Points& start, const Points& end) {
  // The squared cosine (39°) of the widest angle between a face's normal and the axis of a smooth fan. Any
  // two normals of the fan then differ by less than a right angle, so its faces cannot face each other.
  constexpr double smooth_cosine_squared = 0.6;

  // A face's area vector is quadratic in time, so it stays in any convex cone that contains its three
  // Bernstein coefficients. They are the columns of `areas`, up to positive factors.
  std::vector<Matrix3> areas(surfaces_.faces.size());
  Points axes = Points::Zero(3, start.cols());
  for (std::size_t f = 0; f < areas.size(); ++f) {
    const auto [a, b, c] = surfaces_.faces[f];
    const Vector3 first = start.col(b) - start.col(a);
    const Vector3 second = start.col(c) - start.col(a);
    const Vector3 later_first = end.col(b) - end.col(a);
    const Vector3 later_second = end.col(c) - end.col(a);
    areas[f].col(0) = first.cross(second);
    areas[f].col(1) = first.cross(later_second) + later_first.cross(second);
    areas[f].col(2) = later_first.cross(later_second);
    for (const int vertex : surfaces_.faces[f]) axes.col(vertex) += areas[f].col(1);
  }
  axes.colwise().normalize();
  std::vector<std::uint8_t> is_smooth(start.cols(), 1);
  for (std::size_t f = 0; f < areas.size(); ++f) {
    const Eigen::Array3d least = smooth_cosine_squared * areas[f].colwise().squaredNorm().transpose();
    for (const int vertex : surfaces_.faces[f]) {
      const Eigen::Array3d heights = areas[f].transpose() * axes.col(vertex);
      if (!(heights * heights.abs() > least).all()) is_smooth[vertex] = 0;
    }
  }
  for (const Edge& edge : surfaces_.topology.edges) {
    if (edge.is_border()) is_smooth[edge.ends[0]] = is_smooth[edge.ends[1]] = 0;
  }
  for (std::size_t f = 0; f < areas.size(); ++f) {
    std::ranges::transform(surfaces_.faces[f], smooth_corners_[f].begin(),
                           [&](int vertex) { return is_smooth[vertex] != 0 ? vertex : no_corner; });
  }
}

void BroadPhase::for_each_batch(Bvh::Branches roots, const VisitBatch& visit) const {
  Batch batch;
  const auto finish = [&] {
    list_features(batch);
    visit(keep_meeting(batch));
  };
  for_each_face_pair(roots, [&](int face, int other) {
    const auto [a, b, c] = smooth_corners_[face];
    const Triangle& corners = surfaces_.faces[other];
    batch.faces.add_if((is_corner(a, corners) | is_corner(b, corners) | is_corner(c, corners)) == 0,
                       {face, other});
    if (batch.faces.is_full()) finish();
  });
  finish();
}

void BroadPhase::list_features(Batch& batch) const {
  const auto list_corners = [&](int owner, int face) {
    const unsigned owned =
        surfaces_.owned[owner] * (surfaces_.owned[face] >> FaceHierarchy::own_face_bit & 1U);
#pragma GCC unroll 3
    for (unsigned k = 0; k < 3; ++k)
      batch.vertex_faces.add_if((owned >> k & 1U) != 0, {surfaces_.faces[owner][k], face});
  };
  for (const auto [face, other] : batch.faces.take()) {
    list_corners(face, other);
    list_corners(other, face);
    const unsigned first = surfaces_.owned[face] >> 3U;
    const unsigned second = surfaces_.owned[other] >> 3U;
    const std::array<int, 3> first_edges = surfaces_.topology.face_edges[face];
    const std::array<int, 3> second_edges = surfaces_.topology.face_edges[other];
#pragma GCC unroll 9
    for (unsigned k = 0; k < 9; ++k)
      batch.edges.add_if((first >> k / 3 & second >> k % 3 & 1U) != 0,
                         {first_edges[k / 3], second_edges[k % 3]});
  }
}

std::span<const FeaturePair> BroadPhase::keep_meeting(Batch& batch) const {
  for (const auto [vertex, face] : batch.vertex_faces.take()) {
    const Triangle& corners = surfaces_.faces[face];
    batch.meeting.add_if(
        int{vertex_boxes_[vertex].may_meet(face_boxes_[face])} > is_corner(vertex, corners),
        {PairKind::vertex_face, {vertex, face}, {vertex, corners[0], corners[1], corners[2]}});
  }
  for (const auto [edge, other] : batch.edges.take()) {
    const auto [a, b] = surfaces_.topology.edges[edge].ends;
    const auto [c, d] = surfaces_.topology.edges[other].ends;
    const int adjoins = int{a == c} | int{a == d} | int{b == c} | int{b == d};
    const bool meets = (vertex_boxes_[a] | vertex_boxes_[b]).may_meet(vertex_boxes_[c] | vertex_boxes_[d]);
    batch.meeting.add_if(int{meets} > adjoins, {PairKind::edge_edge, {edge, other}, {a, b, c, d}});
  }
  return batch.meeting.take();
}

}  // namespace slipstick
