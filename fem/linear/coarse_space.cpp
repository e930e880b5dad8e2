#include "fem/linear/coarse_space.h"

#include <slipstick/jacobians.h>

#include <Eigen/Geometry>

#include "geometry/mesh/buckets.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// A smooth motion spreads over an aggregate the strain that rigid ones put into its border, and so has less
/// energy. The links get this part of their stiffness.
constexpr double link_share = 0.7;

/// An aggregate's moments of inertia grow by this part of a node's mass times its radius squared. One node
/// alone, or a row of them, could otherwise turn freely.
constexpr double own_inertia_share = 0.01;

/// A thread takes this many aggregates at a time.
constexpr Index aggregates_per_range = 64;

}  // namespace

CoarseSpace::CoarseSpace(const Aggregates& aggregates, std::span<const Aggregates::Link> couplings,
                         Index axes)
    : aggregates_(aggregates), nodes_(static_cast<int>(aggregates.of_node.size())), axes_(axes) {
  const Index count = aggregates.count() + (axes + 5) / 6;
  starts_.assign(count + 1, 0);
  std::vector<std::pair<int, int>> pairs;
  pairs.reserve(count + aggregates.links.size());
  for (int own = 0; own < count; ++own) pairs.emplace_back(own, own);
  for (const auto& list : {std::span(aggregates.links), couplings}) {
    for (const auto& [node, other] : list) {
      if (other == Aggregates::held || block_of(node) == block_of(other)) continue;
      const std::pair<int, int> pair = std::minmax({block_of(node), block_of(other)});
      if (pair != pairs.back()) pairs.push_back(pair);
    }
  }
  const Buckets<int> by_column(pairs);
  for (int column = 0; column < count; ++column) {
    for (const int row : by_column[column]) {
      if (std::find(rows_.begin() + starts_[column], rows_.end(), row) == rows_.end()) rows_.push_back(row);
    }
    std::sort(rows_.begin() + starts_[column], rows_.end());
    starts_[column + 1] = static_cast<int>(rows_.size());
  }
  lower_.resize(6 * count, 6 * count);
  lower_.reserve(36 * std::ssize(rows_));
  for (int column = 0; column < lower_.cols(); ++column) {
    lower_.startVec(column);
    for (int slot = starts_[column / 6]; slot < starts_[column / 6 + 1]; ++slot) {
      for (int row = std::max(6 * rows_[slot], column); row < 6 * rows_[slot] + 6; ++row)
        lower_.insertBack(row, column) = 0;
    }
  }
  lower_.finalize();
}

int CoarseSpace::block_of(int place) const {
  return place < nodes_ ? aggregates_.of_node[place] : aggregates_.count() + (place - nodes_) / 6;
}

std::size_t CoarseSpace::slot_of(int row, int column) const {
  return std::find(rows_.begin() + starts_[column], rows_.end(), row) - rows_.begin();
}

void CoarseSpace::add_spring(std::span<const Lever> levers, const Matrix3& stiffness,
                             std::vector<Block>& blocks) const {
  for (const Lever& right : levers) {
    Eigen::Matrix<double, 3, 6> forces;
    forces << right.weight * stiffness, stiffness * cross_matrix(-right.arm);
    for (const Lever& left : levers) {
      if (left.aggregate < right.aggregate) continue;
      Block& block = blocks[slot_of(left.aggregate, right.aggregate)];
      for (Index k = 0; k < 6; ++k) {
        const Vector3 force = forces.col(k);
        block.col(k).head<3>() += left.weight * force;
        block.col(k).tail<3>() += left.arm.cross(force);
      }
    }
  }
}

void CoarseSpace::set_bodies(const Points& places, std::span<const Matrix3> diagonal, const Vector& masses,
                             const Vector& axis_diagonal) {
  body_blocks_.assign(rows_.size(), Block::Zero());
  // Unused places in the last block get any positive entry.
  for (Index axis = 0; axis < (axes_ + 5) / 6 * 6; ++axis)
    body_blocks_[starts_[aggregates_.count() + axis / 6]].diagonal()[axis % 6] =
        axis_diagonal[std::min(axis, axes_ - 1)];
  node_arms_.resizeLike(places);
  members_.resize(places.cols());
  const Vector& radii = aggregates_.radii;
  for (int own = 0; own < aggregates_.count(); ++own) {
    const std::span nodes = aggregates_.members_of(own);
    Vector3 middle = Vector3::Zero();
    for (const int node : nodes) middle += places.col(node) / static_cast<double>(nodes.size());
    Block& block = body_blocks_[starts_[own]];
    for (int k = aggregates_.starts[own]; const int node : nodes) {
      const Vector3 arm = node_arms_.col(node) = (places.col(node) - middle) / radii[own];
      members_[k++] = {arm.cast<float>(), node};
      const double mass = masses[node];
      block.diagonal().head<3>().array() += mass;
      block.bottomLeftCorner<3, 3>() += cross_matrix(mass * arm);
      block.bottomRightCorner<3, 3>() -= mass * arm * arm.transpose();
      block.diagonal().tail<3>().array() +=
          mass * (arm.squaredNorm() + own_inertia_share / static_cast<double>(nodes.size()));
    }
  }
  const auto share_of = [&](int node) -> Matrix3 {
    return link_share / aggregates_.degrees[node] * (diagonal[node] - masses[node] * Matrix3::Identity());
  };
  for (const auto& [node, other] : aggregates_.links) {
    const int own = aggregates_.of_node[node];
    if (other == Aggregates::held) {
      add_spring(std::array{Lever{own, 1, node_arms_.col(node)}}, share_of(node), body_blocks_);
      continue;
    }
    // A spring at each end of the link joins the two aggregates. They can turn together, but not fold.
    const int next = aggregates_.of_node[other];
    const Vector3 way = places.col(other) - places.col(node);
    for (const double along : {0.0, 1.0}) {
      add_spring(std::array{Lever{own, 1, node_arms_.col(node) + along / radii[own] * way},
                            Lever{next, -1, (1 - along) / radii[next] * way - node_arms_.col(other)}},
                 (share_of(node) + share_of(other)) / 4, body_blocks_);
    }
  }
}

void CoarseSpace::add_contact(const Stencil& stencil, const Matrix3& stiffness) {
  std::array<Lever, 4> levers;
  auto* end = levers.begin();
  for (std::size_t k = 0; k < stencil.nodes.size(); ++k) {
    const int own = aggregates_.of_node[stencil.nodes[k]];
    Lever* lever = std::ranges::find(levers.begin(), end, own, &Lever::aggregate);
    if (lever == end) *end++ = {own, 0, Vector3::Zero()};
    lever->weight += stencil.weights[k];
    lever->arm += stencil.weights[k] * node_arms_.col(stencil.nodes[k]);
  }
  add_spring({levers.begin(), end}, stiffness, blocks_);
  if (!stencil.axes.empty()) add_contact_on_axes({levers.begin(), end}, stencil.axes, stiffness);
}

/// Adds the rows of the axes, which lie below those of all aggregates.
void CoarseSpace::add_contact_on_axes(std::span<const Lever> levers,
                                      std::span<const std::pair<int, Vector3>> axes,
                                      const Matrix3& stiffness) {
  for (const auto& [unknown, column] : axes) {
    const int own = block_of(quad_of_axis(unknown, nodes_));
    const int row = (unknown - 3 * nodes_) % 6;
    const Vector3 force = stiffness * column;
    for (const Lever& lever : levers) {
      Block& block = blocks_[slot_of(own, lever.aggregate)];
      block.row(row).head<3>() += lever.weight * force;
      block.row(row).tail<3>() += lever.arm.cross(force);
    }
    for (const auto& [other, other_column] : axes) {
      if (other <= unknown)
        blocks_[slot_of(own, block_of(quad_of_axis(other, nodes_)))](row, (other - 3 * nodes_) % 6) +=
            force.dot(other_column);
    }
  }
}

bool CoarseSpace::factor() {
  double* value = lower_.valuePtr();
  for (int column = 0; column < lower_.cols(); ++column) {
    for (int slot = starts_[column / 6]; slot < starts_[column / 6 + 1]; ++slot) {
      for (int row = std::max(0, column - 6 * rows_[slot]); row < 6; ++row)
        *value++ = blocks_[slot](row, column % 6);
    }
  }
  return cholesky_.factor_roughly(lower_, lower_.diagonal());
}

Vector CoarseSpace::restricted(const Quads& values) const {
  Vector loads = Vector::Zero(lower_.cols());
  loads.segment(6 * Index{aggregates_.count()}, axes_) = values.row(0).segment(nodes_, axes_).cast<double>();
  const float* first = values.data();
  for_each_in_ranges(aggregates_.count(), aggregates_per_range, [&](Index own) {
    // Sums of the values, and of their products with each coordinate of the arms.
    Eigen::Vector4f force = Eigen::Vector4f::Zero();
    Eigen::Vector4f x = force;
    Eigen::Vector4f y = force;
    Eigen::Vector4f z = force;
    for (const auto& [arm, node] : members_of(own)) {
      const Eigen::Vector4f value = Eigen::Vector4f::Map(first + 4 * node);
      force += value;
      x += arm[0] * value;
      y += arm[1] * value;
      z += arm[2] * value;
    }
    loads.segment<6>(6 * own) << force[0], force[1], force[2], y[2] - z[1], z[0] - x[2], x[1] - y[0];
  });
  return loads;
}

void CoarseSpace::add_motion(const Vector& motions, Quads& values) const {
  values.row(0).segment(nodes_, axes_) +=
      motions.segment(6 * Index{aggregates_.count()}, axes_).cast<float>();
  for_each_in_ranges(aggregates_.count(), aggregates_per_range, [&](Index own) {
    const Eigen::Vector<float, 6> motion = motions.segment<6>(6 * own).cast<float>();
    const Eigen::Vector4f shift(motion[0], motion[1], motion[2], 0);
    const Eigen::Vector4f x(0, motion[5], -motion[4], 0);
    const Eigen::Vector4f y(-motion[5], 0, motion[3], 0);
    const Eigen::Vector4f z(motion[4], -motion[3], 0, 0);
    float* first = values.data();
    for (const auto& [arm, node] : members_of(own))
      Eigen::Vector4f::Map(first + 4 * node) += shift + arm[0] * x + arm[1] * y + arm[2] * z;
  });
}

}  // namespace slipstick
