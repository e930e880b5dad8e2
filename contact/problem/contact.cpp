#include "contact/problem/contact.h"

#include <algorithm>
#include <limits>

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

Vector Contacts::relative_velocity(const Vector& velocity) const { return jacobian * velocity + offset; }

bool can_respond(const Contact& contact, const FreeCoordinates& coordinates) {
  bool responds = false;
  contact.site->for_each_node([&](int node, double weight) {
    for (int axis = 0; axis < 3 && !responds; ++axis) {
      responds = coordinates.of(node, axis) != FreeCoordinates::held && std::abs(weight) > 0.02 &&
                 std::abs(contact.frame(axis, 0)) > 1e-6;
    }
  });
  return responds;
}

Contacts assemble(std::span<const Contact> contacts, const FreeCoordinates& coordinates,
                  const Vector& node_mass, const Points& velocity, double span) {
  const Index count = std::ssize(contacts);
  Contacts assembled{SparseRows(3 * count, coordinates.size()), Vector(3 * count), Vector(count),
                     Vector(count), Vector(count)};
  assembled.jacobian.reserve(9 * count);
  std::vector<std::pair<int, Vector3>> columns;
  for (Index i = 0; i < count; ++i) {
    const Contact& contact = contacts[i];
    Vector3 prescribed = -contact.obstacle_velocity;
    double inverse_mass = 0;
    columns.clear();
    contact.site->for_each_node([&](int node, double weight) {
      const std::size_t before = columns.size();
      for (int axis = 0; axis < 3; ++axis) {
        if (const int unknown = coordinates.of(node, axis); unknown != FreeCoordinates::held) {
          columns.emplace_back(unknown, weight * contact.frame.row(axis));
        } else {
          prescribed[axis] += weight * velocity(axis, node);
        }
      }
      if (columns.size() > before) inverse_mass += weight * weight / node_mass[node];
    });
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
