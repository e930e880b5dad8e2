#include "geometry/remesh/edit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numbers>

namespace slipstick {
namespace {

/// The side of `face` that runs from one vertex to the other, or −1.
int side_between(const DraftFace& face, int from, int to) {
  const int k = face.corner_of(from);
  return face.vertices[k] == from && face.vertices[(k + 1) % 3] == to ? (k + 2) % 3 : -1;
}

/// The side of `other` that is sewn to side k of `face`, or −1.
int twin_in(const DraftFace& other, const DraftFace& face, int k) {
  return side_between(other, face.vertices[(k + 2) % 3], face.vertices[(k + 1) % 3]);
}

/// The shape that a patch would take if nothing but its folds bent it.
class Embedding {
 public:
  Embedding(std::span<const DraftFace> faces, std::span<const int> strip)
      : slopes(strip.size(), Vector2::Zero()) {
    std::vector<Vector2> jumps;
    for (std::size_t i = 0; i < strip.size() && (i + 1 < strip.size() || i > 1); ++i) {
      const DraftFace& face = faces[strip[i]];
      const DraftFace& next = faces[strip[(i + 1) % strip.size()]];
      for (int k = 0; k < 3; ++k) {
        const int twin = twin_in(next, face, k);
        if (twin >= 0) jumps.emplace_back((face.folds[k] + next.folds[twin]) * outward_of(face.places, k));
      }
    }
    if (std::ranges::all_of(jumps, [](const Vector2& jump) { return jump.isZero(0); })) return;
    if (jumps.size() == strip.size()) close_ring(jumps);
    for (std::size_t i = 1; i < strip.size(); ++i) {
      slopes[i] = slopes[i - 1] + jumps[i - 1];
      const DraftFace& face = faces[strip[i]];
      const DraftFace& last = faces[strip[i - 1]];
      const int known = last.has(face.vertices[0]) ? 0 : 1;
      for (int k = 0; k < 3; ++k) {
        if (last.has(face.vertices[k]) || faces[strip[0]].has(face.vertices[k])) continue;
        const double rise = slopes[i].dot(face.places.col(k) - face.places.col(known));
        heights_.emplace_back(face.vertices[k], height(face.vertices[known]) + rise);
      }
    }
  }

  Vector2 slope_of(const DraftFace& face) const {
    const auto [a, b, c] = face.vertices;
    return slopes_of(face.places) * Vector3(height(a), height(b), height(c));
  }

  std::vector<Vector2> slopes;  ///< Of the old faces. The first lies level.

 private:
  /// Around a vertex the jumps must add up to nothing. What they lack is taken from the folds by their size,
  /// so that it does not spread beside a crease.
  static void close_ring(std::vector<Vector2>& jumps) {
    Vector2 misfit = Vector2::Zero();
    Matrix2 spread = Matrix2::Zero();
    for (const Vector2& jump : jumps) {
      misfit += jump;
      spread += jump.normalized() * jump.transpose();
    }
    if (spread.trace() == 0) return;
    const Vector2 correction = (spread + 1e-9 * spread.trace() * Matrix2::Identity()).llt().solve(misfit);
    for (Vector2& jump : jumps) jump *= 1 - jump.normalized().dot(correction);
  }

  double height(int vertex) const {
    const auto found = std::ranges::find(heights_, vertex, &std::pair<int, double>::first);
    return found != heights_.end() ? found->second : 0;
  }

  std::vector<std::pair<int, double>> heights_;
};

/// An old side on the rim of a patch.
struct RimSide {
  int from;
  int to;
  int tag;
  double length;
  double slope;  ///< Outwards, of the tangent plane at its middle.
  bool stays;    ///< Else it is split, or merged with another.
};

std::vector<RimSide> rim_of(std::span<const DraftFace> faces, const Patch& patch,
                            const Embedding& embedding) {
  std::vector<RimSide> rim;
  for (std::size_t i = 0; i < patch.removed.size(); ++i) {
    const DraftFace& face = faces[patch.removed[i]];
    for (int k = 0; k < 3; ++k) {
      if (std::ranges::any_of(patch.removed, [&](int other) { return twin_in(faces[other], face, k) >= 0; }))
        continue;
      const int from = face.vertices[(k + 1) % 3];
      const int to = face.vertices[(k + 2) % 3];
      rim.push_back({from, to, face.side_tags[k], edge_of(face.places, k).norm(),
                     embedding.slopes[i].dot(outward_of(face.places, k)) + face.folds[k],
                     std::ranges::any_of(patch.added, [&](const DraftFace& added) {
                       return side_between(added, from, to) >= 0;
                     })});
    }
  }
  return rim;
}

/// The same side as before, or else the mean of those that did not stay.
RimSide source_of(std::span<const RimSide> rim, int from, int to) {
  RimSide mean{};
  for (const RimSide& side : rim) {
    if (side.from == from && side.to == to) return side;
    if (side.stays) continue;
    mean.tag = side.tag;
    mean.length += side.length;
    mean.slope += side.length / mean.length * (side.slope - mean.slope);
  }
  return mean;
}

}  // namespace

double DraftFace::quality() const {
  const Tensor2 mean = (1.0 / 3) * (metric[0] + metric[1] + metric[2]);
  double squares = 0;
  for (int k = 0; k < 3; ++k) squares += mean.along(edge_of(places, k));
  return 4 * std::numbers::sqrt3 * area_of(places) * std::sqrt(mean.determinant()) / squares;
}

void inherit(std::span<const DraftFace> faces, Patch& patch) {
  Tensor2 integral;
  double area = 0;
  for (const int f : patch.removed) {
    integral += area_of(faces[f].places) * faces[f].field;
    area += area_of(faces[f].places);
  }
  const Embedding embedding(faces, patch.removed);
  const std::vector<RimSide> rim = rim_of(faces, patch, embedding);
  for (DraftFace& face : patch.added) {
    face.field = (1 / area) * integral;
    const Vector2 slope = embedding.slope_of(face);
    for (int k = 0; k < 3; ++k) {
      const auto twin = std::ranges::find_if(
          patch.added, [&](const DraftFace& other) { return twin_in(other, face, k) >= 0; });
      if (twin != patch.added.end()) {
        face.side_tags[k] = face.tag;
        face.folds[k] = (embedding.slope_of(*twin) - slope).dot(outward_of(face.places, k)) / 2;
        continue;
      }
      const RimSide source = source_of(rim, face.vertices[(k + 1) % 3], face.vertices[(k + 2) % 3]);
      face.side_tags[k] = source.tag;
      face.folds[k] = source.slope - slope.dot(outward_of(face.places, k));
    }
  }
}

}  // namespace slipstick
