#include "geometry/collision/pair_kernels.h"

#include <algorithm>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/collision/pair_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

using Flags = hn::Mask<Tag>;

/// The gaps are widened by this factor, which covers the round-off of a scalar test of the same pair.
constexpr double sieve_leeway = 1 + 1e-6;

/// One pair in each lane, at one time.
struct PairLanes {
  std::array<Vec3, 4> places;
  std::array<Real, 4> gaps;
};

HWY_INLINE PairLanes load_pairs(const SievedVertex* vertices, const SievedPairs& pairs, std::size_t first,
                                std::array<double, 4> SievedVertex::* when) {
  PairLanes x;
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < 4; ++k) {
    std::array<std::array<double, 4>, lanes> rows;
    for (std::size_t lane = 0; lane < lanes; ++lane)
      rows[lane] = vertices[pairs.vertices[std::min(first + lane, pairs.count - 1)][k]].*when;
    hn::LoadInterleaved4(Tag{}, rows.front().data(), x.places[k].x, x.places[k].y, x.places[k].z, x.gaps[k]);
  }
  return x;
}

HWY_INLINE Vec3 choose(Flags flags, const Vec3& yes, const Vec3& no) {
  return {hn::IfThenElse(flags, yes.x, no.x), hn::IfThenElse(flags, yes.y, no.y),
          hn::IfThenElse(flags, yes.z, no.z)};
}

struct ShortestWay {
  Vec3 way;           ///< From the second feature's closest point to the first's, as in `closest_points`.
  Flags is_past_end;  ///< For two edges: the points that face each other lie beyond an end.
};

HWY_INLINE ShortestWay shortest_way(Flags are_edges, const std::array<Vec3, 4>& x) {
  const Vec3 corner = choose(are_edges, x[2], x[1]);
  const Vec3 offset = x[0] - corner;
  const Vec3 first = choose(are_edges, x[0], x[2]) - x[1];
  const Vec3 second = x[3] - corner;
  Vec3 shortest = offset;
  const auto offer = [&](const Vec3& way) HWY_ATTR {
    shortest = choose(dot(way, way) < dot(shortest, shortest), way, shortest);
  };
  const auto offer_side = [&](const Vec3& start, const Vec3& along) HWY_ATTR {
    const Real reach = dot(start, along);
    offer(start - hn::IfThenElseZero(reach > splat(0), hn::Min(splat(1), reach / dot(along, along))) * along);
  };
  offer_side(offset, first);
  offer_side(offset, second);
  offer_side(offset - first, choose(are_edges, second, second - first));
  offer_side(choose(are_edges, offset - second, offset), first);

  const Vec3 normal = cross(first, second);
  const Real per_square = splat(1) / dot(normal, normal);
  const Vec3 turned = per_square * cross(normal, offset);
  const Real s = dot(turned, second);
  const Real t = hn::Neg(dot(turned, first));
  const Flags face_each_other =
      hn::And(hn::Min(s, t) >= splat(0), hn::IfThenElse(are_edges, hn::Max(s, t), s + t) <= splat(1));
  offer(choose(face_each_other, per_square * dot(normal, offset) * normal, shortest));
  return {shortest, hn::Max(hn::Abs(s - splat(0.5)), hn::Abs(t - splat(0.5))) > splat(0.5 * sieve_leeway)};
}

/// The width of the empty slab between the features along a unit normal.
HWY_INLINE Real slab_width(Flags are_edges, const std::array<Vec3, 4>& x, const Vec3& normal) {
  const auto depth = [&](std::size_t k) HWY_ATTR { return dot(normal, x[0] - x[k]); };
  const Real least = hn::Min(depth(2), depth(3));
  return hn::IfThenElse(are_edges, least - hn::Max(depth(1), splat(0)), hn::Min(least, depth(1)));
}

HWY_INLINE Real pair_gap(Flags are_edges, const std::array<Real, 4>& gaps) {
  const Real last = hn::Max(gaps[2], gaps[3]);
  return hn::IfThenElse(are_edges, hn::Max(gaps[0], gaps[1]) + last, gaps[0] + hn::Max(gaps[1], last));
}

HWY_INLINE Real relative_move(const PairLanes& from, const PairLanes& to) {
  Vec3 low = to.places[0] - from.places[0];
  Vec3 high = low;
  for (std::size_t k = 1; k < 4; ++k) {
    const Vec3 move = to.places[k] - from.places[k];
    low = {hn::Min(low.x, move.x), hn::Min(low.y, move.y), hn::Min(low.z, move.z)};
    high = {hn::Max(high.x, move.x), hn::Max(high.y, move.y), hn::Max(high.z, move.z)};
  }
  return hn::Sqrt(dot(high - low, high - low));
}

HWY_INLINE std::uint64_t bits_of(Flags flags) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Tag{}, flags, bits.data());
  return bits[0];
}

SievedBits sieve_kernel(const SievedVertex* vertices, const SievedPairs& pairs, SieveMargins margins) {
  std::uint64_t far = 0;
  std::uint64_t at_ends = 0;
  for (std::size_t first = 0; first < pairs.count; first += lanes) {
    const Flags are_edges = load(&pairs.are_edges[first]) > splat(0);
    const PairLanes from = load_pairs(vertices, pairs, first, &SievedVertex::start);
    const PairLanes to = load_pairs(vertices, pairs, first, &SievedVertex::end);
    const auto [way, is_past_end] = shortest_way(are_edges, to.places);
    const Vec3 normal = splat(1) / hn::Sqrt(dot(way, way)) * way;
    const Real before = slab_width(are_edges, from.places, normal);
    const Real after = slab_width(are_edges, to.places, normal);
    Real least =
        pair_gap(are_edges, to.gaps) + splat(margins.of_approach) * hn::Max(before - after, splat(0));
    if (margins.of_move > 0) least = least + splat(margins.of_move) * relative_move(from, to);
    const Real clear = splat(sieve_leeway) * pair_gap(are_edges, from.gaps);
    far |= bits_of(hn::And(after > splat(sieve_leeway) * least, before > clear)) << first;
    at_ends |= bits_of(hn::And(hn::And(are_edges, is_past_end), hn::And(before > clear, after > clear)))
               << first;
  }
  const std::uint64_t near =
      pairs.count == 0 ? 0 : ~far & ~std::uint64_t{0} >> (SievedPairs::capacity - pairs.count);
  return {near, near & at_ends};
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(sieve_kernel);

SievedBits sieve_pairs(const SievedVertex* vertices, const SievedPairs& pairs, SieveMargins margins) {
  return HWY_DYNAMIC_DISPATCH(sieve_kernel)(vertices, pairs, margins);
}

}  // namespace slipstick
#endif
