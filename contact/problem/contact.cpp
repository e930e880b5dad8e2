#include "contact/problem/contact.h"

#include <algorithm>
#include <limits>

#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// Appends a contact's three rows. The nodes of one pin share their unknowns, whose columns add up.
void append_rows(std::vector<std::pair<int, Vector3>>& columns, Index first_row, SparseRows& jacobian) {
  std::ranges::sort(columns, {}, &std::pair<int, Vector3>::first);
  for (Index row = 0; row < 3; ++row) {
    jacobian.startVec(first_row + row);
    for (auto column = columns.begin(); column != columns.end();) {
      const int unknown = column->first;
      double& entry = jacobian.insertBack(first_row + row, unknown);
      for (; column != columns.end() && column->first == unknown; ++column) entry += column->second[row];
    }
  }
}

// A contact responds if it has the first weight on a node that can move along its normal by the second
// cosine.
constexpr double least_responding_weight = 0.02;
constexpr double least_responding_cosine = 1e-6;

/// Calls `visit_node(node, weight)` for each node of a site that is in no frame. For each frame it calls
/// `visit_frame(frame, weights, block)`, where the block gives the site's sum by the frame's unknowns.
template <class VisitNode, class VisitFrame>
void for_each_term_of(const ContactSite& site, std::span<const FrameJacobian> frames,
                      const VisitNode& visit_node, const VisitFrame& visit_frame) {
  if (!site.lever) return site.for_each_node(visit_node);
  const auto& terms = site.lever->weights;
  for (auto term = terms.begin(); term != terms.end();) {
    const auto frame = std::ranges::lower_bound(frames, term->first, {}, &FrameJacobian::first_node);
    if (frame == frames.end() || frame->first_node != term->first) {
      visit_node(term->first, term->second);
      ++term;
      continue;
    }
    Eigen::Vector4d weights;
    FrameJacobian::Block block = FrameJacobian::Block::Zero(3, frame->by_unknown[0].cols());
    for (int k = 0; k < frame_size; ++k, ++term) block += (weights[k] = term->second) * frame->by_unknown[k];
    visit_frame(*frame, weights, block);
  }
}

}  // namespace

Vector3 project_on_cone(const Vector3& impulse, double friction) {
  if (impulse[0] <= 0) return Vector3::Zero();
  const double normal = impulse[0];
  const double tangential = impulse.tail<2>().norm();
  const double scale = tangential > friction * normal ? friction * normal / tangential : 1;
  return {normal, scale * impulse[1], scale * impulse[2]};
}

Matrix3 FrictionSlope::matrix() const {
  const Eigen::Matrix2d grip =
      grip_across * Eigen::Matrix2d::Identity() + (grip_along - grip_across) * along * along.transpose();
  Matrix3 whole;
  whole << 1, 0, 0, lean - grip * lean, grip;
  return whole;
}

FrictionSlope sliding_slope(const Vector3& trial, double friction) {
  const double length = trial.tail<2>().norm();
  const Vector2 along = length > 0 ? Vector2(trial.tail<2>() / length) : Vector2::UnitX();
  return {true, along, friction * along, 0,
          friction * trial[0] / std::max(length, std::numeric_limits<double>::min())};
}

Vector Contacts::relative_velocity(const Vector& velocity) const {
  constexpr Index rows_per_range = 3072;
  Vector relative(jacobian.rows());
  for_each_range(jacobian.rows(), rows_per_range, [&](Index begin, Index end) {
    relative.segment(begin, end - begin).noalias() = jacobian.middleRows(begin, end - begin) * velocity;
  });
  return relative += offset;
}

bool can_respond(const Contact& contact, const ContactCoordinates& coordinates) {
  bool responds = false;
  const auto ask_node = [&](int node, double weight) {
    for (int axis = 0; axis < 3 && !responds; ++axis) {
      responds = coordinates.nodes.of(node, axis) != FreeCoordinates::held &&
                 std::abs(weight) > least_responding_weight &&
                 std::abs(contact.frame(axis, 0)) > least_responding_cosine;
    }
  };
  const auto ask_frame = [&](const FrameJacobian& /*frame*/, const Eigen::Vector4d& /*weights*/,
                             const FrameJacobian::Block& block) {
    responds =
        responds || contact.frame.col(0).transpose().lazyProduct(block).norm() > least_responding_cosine;
  };
  for_each_term_of(*contact.site, coordinates.frames, ask_node, ask_frame);
  return responds;
}

Contacts assemble(std::span<const Contact> contacts, const ContactCoordinates& coordinates,
                  const Vector& node_mass, const Points& velocity, double span) {
  const Index count = std::ssize(contacts);
  Contacts assembled{SparseRows(3 * count, coordinates.nodes.size()), Vector(3 * count), Vector(count),
                     Vector(count), Vector(count)};
  constexpr Index usual_entries = 36;  // Three rows on four nodes.
  assembled.jacobian.reserve(usual_entries * count);
  std::vector<std::pair<int, Vector3>> columns;
  for (Index i = 0; i < count; ++i) {
    const Contact& contact = contacts[i];
    Vector3 prescribed = -contact.obstacle_velocity;
    double inverse_mass = 0;
    columns.clear();
    const auto add_node = [&](int node, double weight) {
      const std::size_t before = columns.size();
      for (int axis = 0; axis < 3; ++axis) {
        if (const int unknown = coordinates.nodes.of(node, axis); unknown != FreeCoordinates::held) {
          columns.emplace_back(unknown, weight * contact.frame.row(axis));
        } else {
          prescribed[axis] += weight * velocity(axis, node);
        }
      }
      if (columns.size() > before) inverse_mass += weight * weight / node_mass[node];
    };
    const auto add_frame = [&](const FrameJacobian& frame, const Eigen::Vector4d& weights,
                               const FrameJacobian::Block& block) {
      prescribed += frame.prescribed * weights;
      for (int k = 0; k < block.cols(); ++k) {
        const Vector3 column = contact.frame.transpose() * block.col(k);
        columns.emplace_back(frame.first_unknown + k, column);
        inverse_mass += column[0] * column[0] / frame.mass;
      }
    };
    for_each_term_of(*contact.site, coordinates.frames, add_node, add_frame);
    append_rows(columns, 3 * i, assembled.jacobian);
    assembled.gap_rate[i] = contact.gap / span;
    assembled.offset.segment<3>(3 * i) = contact.frame.transpose() * prescribed;
    assembled.offset[3 * i] += assembled.gap_rate[i];
    assembled.friction[i] = contact.friction;
    assembled.mass[i] = 1 / inverse_mass;
  }
  assembled.weight = assembled.mass;
  assembled.jacobian.finalize();
  return assembled;
}

}  // namespace slipstick
