#pragma once

#include <bit>
#include <functional>

#include "contact/detection/face_hierarchy.h"
#include "geometry/collision/closest.h"
#include "geometry/collision/pair_kernels.h"
#include "geometry/simd/parallel.h"

namespace slipstick {

/// A vertex and a face, or two edges, that share no vertex.
struct FeaturePair {
  PairKind kind;
  std::array<int, 2> features;  ///< The numbers of the vertex and the face, or of the two edges.
  std::array<int, 4> vertices;  ///< In the order that `closest_points` takes.

  /// The pair's four columns of `positions`.
  PairVertices in(const Points& positions) const { return positions(Eigen::indexing::all, vertices); }

  /// By the boxes of all vertices.
  bool may_meet(std::span<const MovingBox> boxes) const {
    const auto [a, b, c, d] = vertices;
    const MovingBox last = boxes[c] | boxes[d];
    return kind == PairKind::vertex_face ? boxes[a].may_meet(boxes[b] | last)
                                         : (boxes[a] | boxes[b]).may_meet(last);
  }
};

/// The boxes of vertices that move from `start` to `end`, each widened on all sides by its `reach`, m.
std::vector<MovingBox> vertex_boxes(const Points& start, const Points& end, const Vector& reach);

/// What each task of a search has found.
template <class Found>
using ByTask = std::vector<std::vector<Found>>;

/// What `find(task, found)` appends for each task. The tasks run in parallel.
template <class Found, class Find>
ByTask<Found> collect_by_task(std::size_t tasks, std::size_t grain, const Find& find) {
  ByTask<Found> by_task(tasks);
  for_each_index(tasks, grain, [&](std::size_t task) { find(task, by_task[task]); });
  return by_task;
}

/// Rules out far pairs by their closest points, several at a time; see `sieve_pairs`.
struct PairSieve {
  std::vector<SievedVertex> vertices;
  SieveMargins margins;

  /// As in `CollisionMesh`. It also rules out such edges where they are closest at an end.
  std::span<const std::uint8_t> is_bare;

  /// Calls `visit(pair)` for those that may be near, in their order.
  template <class Visit>
  void for_each_near(std::span<const FeaturePair> pairs, const Visit& visit) const {
    for (SievedPairs chunk; !pairs.empty(); pairs = pairs.subspan(chunk.count)) {
      chunk.count = std::min(pairs.size(), SievedPairs::capacity);
      for (std::size_t i = 0; i < chunk.count; ++i) {
        chunk.vertices[i] = pairs[i].vertices;
        chunk.are_edges[i] = first_size(pairs[i].kind) - 1;
      }
      auto [near, at_ends] = sieve_pairs(vertices.data(), chunk, margins);
      for (; at_ends != 0; at_ends &= at_ends - 1) {
        const int i = std::countr_zero(at_ends);
        near ^= std::uint64_t{1} * (is_bare[pairs[i].features[0]] & is_bare[pairs[i].features[1]]) << i;
      }
      for (; near != 0; near &= near - 1) visit(pairs[std::countr_zero(near)]);
    }
  }
};

/// As `BroadPhase::collect`, among pairs that are already known.
template <class Found, class Examine>
ByTask<Found> collect_among(std::span<const FeaturePair> pairs, const PairSieve& sieve,
                            const Examine& examine) {
  constexpr std::size_t pairs_per_task = 2048;
  return collect_by_task<Found>(
      pairs.size() / pairs_per_task + 1, 1, [&](std::size_t task, std::vector<Found>& found) {
        const std::size_t first = task * pairs_per_task;
        sieve.for_each_near(pairs.subspan(first, std::min(pairs_per_task, pairs.size() - first)),
                            [&](const FeaturePair& pair) { examine(pair, found); });
      });
}

/// Finds the feature pairs whose bounding boxes may meet while the vertices move on straight lines from the
/// positions `start` to `end`. It refits the boxes of a fixed hierarchy (van den Bergen 1997).
class BroadPhase {
 public:
  /// `reach` widens each vertex's box on all sides, m.
  BroadPhase(const FaceHierarchy& surfaces, const Points& start, const Points& end, const Vector& reach);

  /// Leaves out the pairs among the faces around an interior vertex if their normals stay within 39° of one
  /// axis throughout the motion. Such faces can neither cross nor face each other, and they are most of the
  /// pairs in a smooth sheet. This is the normal-cone test of Provot (1997), applied to single fans only.
  void skip_smooth_fans(const Points& start, const Points& end);

  /// Calls `visit(face, other)` once for each two faces below `roots` whose boxes may meet.
  template <class Visit>
  void for_each_face_pair(Bvh::Branches roots, const Visit& visit) const {
    surfaces_.hierarchy.for_each_overlap(roots, boxes_, visit);
  }

  /// Calls `visit(pair)` once for each feature pair below `roots` whose boxes may meet.
  template <class Visit>
  void for_each(Bvh::Branches roots, const Visit& visit) const {
    for_each_batch(roots, [&](std::span<const FeaturePair> pairs) {
      for (const FeaturePair& pair : pairs) visit(pair);
    });
  }

  /// Calls `examine(pair, found)` for each feature pair, in parallel. Returns all that it appends to `found`,
  /// in an order that does not depend on the number of threads. A `sieve` leaves out far pairs.
  template <class Found, class Examine>
  ByTask<Found> collect(std::vector<Bvh::Branches> roots, const Examine& examine,
                        const PairSieve* sieve = nullptr) const {
    const bool is_large = surfaces_.faces.size() > parallel_face_count;
    const auto tasks = surfaces_.hierarchy.divide(std::move(roots), boxes_, is_large ? task_count : 1);
    return collect_by_task<Found>(
        tasks.size(), is_large ? 1 : tasks.size() + 1, [&](std::size_t t, std::vector<Found>& found) {
          const auto visit = [&](const FeaturePair& pair) { examine(pair, found); };
          if (sieve == nullptr) return for_each(tasks[t], visit);
          for_each_batch(tasks[t],
                         [&](std::span<const FeaturePair> pairs) { sieve->for_each_near(pairs, visit); });
        });
  }

 private:
  /// Up to this many faces, one thread searches, since waking others has a fixed cost.
  static constexpr std::size_t parallel_face_count = 1000;

  /// A larger search is divided into about this many tasks. Tasks differ in length, so there are several for
  /// each thread. The count is fixed because it decides the order of the results.
  static constexpr std::size_t task_count = 64;

  struct Batch;
  using VisitBatch = std::function<void(std::span<const FeaturePair>)>;

  void for_each_batch(Bvh::Branches roots, const VisitBatch& visit) const;
  void list_features(Batch& batch) const;
  std::span<const FeaturePair> keep_meeting(Batch& batch) const;

  const FaceHierarchy& surfaces_;
  std::vector<MovingBox> vertex_boxes_;
  std::vector<MovingBox> face_boxes_;
  Bvh::Boxes boxes_;
  std::vector<Triangle>
      smooth_corners_;  ///< By face: its vertices whose fans are smooth. The others are negative.
};

}  // namespace slipstick
