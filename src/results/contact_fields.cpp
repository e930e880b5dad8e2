#include "src/results/contact_fields.h"

#include <cmath>

#include "fem/loads/surface_loads.h"
#include "src/step/contact_sites.h"

namespace slipstick {
namespace {

/// Contacts whose normals agree to this cosine (40°) press on the same side of a point.
constexpr double same_face_cosine = 0.766;

/// A side that keeps less than this part of the area that it faces has no faces of its own.
constexpr double least_own_area = 0.25;

/// Pa
struct ContactStress {
  Vector3 traction = Vector3::Zero();
  double pressure = 0;
  double shear = 0;

  void add(double weight, const ContactStress& other) {
    traction += weight * other.traction;
    pressure += weight * other.pressure;
    shear += weight * other.shear;
  }

  /// The point keeps the greatest pressure with its traction, and the greatest shear.
  void show(Index point, ContactFields& fields) const {
    if (pressure > fields.pressure(point)) {
      fields.pressure(point) = pressure;
      fields.traction.col(point) = traction;
    }
    fields.shear(point) = std::max(fields.shear(point), shear);
  }
};

/// The contacts that press on a point from about one direction. Forces are in N.
struct PressedSide {
  Vector3 first_push;
  Vector3 force = Vector3::Zero();
  Vector3 normal_force = Vector3::Zero();
  double friction = 0;

  void add(const ActiveContact& contact, double share, double side) {
    force += side * share * contact.force;
    normal_force += side * share * (contact.force - contact.friction());
    friction += share * contact.friction().norm();
  }

  /// Along the resultant, an even pressure on several facets gives that pressure.
  Vector3 push() const { return normal_force.dot(first_push) > 0 ? normal_force.normalized() : first_push; }

  ContactStress over(double area) const {
    return {force / area, normal_force.dot(push()) / area, friction / area};
  }
};

auto side_taking(const Vector3& push, auto& sides) {
  return std::ranges::find_if(
      sides, [&](const PressedSide& one) { return one.first_push.dot(push) > same_face_cosine; });
}

/// As `contact_area`, but without the faces that another of the node's sides meets more squarely.
double own_area(const State& state, int node, const PressedSide& side, std::span<const PressedSide> sides) {
  const Body& body = state.mesh->body_at(node);
  const double facing = contact_area(state, node, side.push());
  if (sides.size() == 1 || body.traits.sides == 2) return facing;
  double own = 0;
  for (const Triangle& face : faces_around(*state.mesh, node)) {
    const Vector3 third = deformed_area(state.mesh->rest, state.displacement, face) / 3;
    const auto seen = [&](const PressedSide& one) { return -one.push().dot(third); };
    if (&*std::ranges::max_element(sides, {}, seen) == &side)
      own += body.area_factor(node) * std::max(0.0, seen(side));
  }
  return own > least_own_area * facing ? own : facing;
}

/// The sides from which each node is pressed. In a quadratic body those are its control points.
class PressedNodes {
 public:
  PressedNodes(const State& state, std::span<const ActiveContact> contacts)
      : state_(state), sides_(state.mesh->node_count()) {
    for (const ActiveContact& contact : contacts) {
      if (contact.site.is_of_kind(Lever::Kind::between_shapes)) continue;
      contact.site.for_each_share([&](int node, double share, double side) {
        const Vector3 push = side * contact.normal;
        auto own = side_taking(push, sides_[node]);
        if (own == sides_[node].end()) own = sides_[node].insert(own, {push});
        own->add(contact, share, side);
      });
    }
  }

  std::span<const PressedSide> sides(int node) const { return sides_[node]; }

  /// On the side that takes this push. Zero if there is none.
  ContactStress stress(int node, const Vector3& push) const {
    const auto own = side_taking(push, sides_[node]);
    return own != sides_[node].end() ? own->over(own_area(state_, node, *own, sides_[node]))
                                     : ContactStress();
  }

  /// The same, but in the middle of a quadratic edge and not at its control point.
  ContactStress stress_at_vertex(int node, const Vector3& push) const {
    const EdgeNodes& edges = state_.mesh->body_at(node).edge_nodes;
    if (!edges.is_edge(node)) return stress(node, push);
    ContactStress middle;
    middle.add(0.5, stress(node, push));
    for (const int end : edges.ends_of(node)) middle.add(0.25, stress(end, push));
    return middle;
  }

 private:
  const State& state_;
  std::vector<std::vector<PressedSide>> sides_;
};

/// Rigid shapes have no stress to show between them. A point pair shares its vertices with others, so its
/// force is scaled to their pressure.
ContactStress stress_of(const ActiveContact& contact, const PressedNodes& pressed) {
  if (contact.site.is_of_kind(Lever::Kind::between_shapes)) return {};
  PressedSide alone{contact.normal};
  alone.add(contact, 1, 1);
  if (contact.site.patch) return alone.over(contact.site.patch->area);
  double pressure = 0;
  contact.site.for_each_share([&](int node, double share, double side) {
    if (side > 0) pressure += share * pressed.stress(node, contact.normal).pressure;
  });
  const double force = contact.normal.dot(contact.force);
  return pressure > 0 && force > 0 ? alone.over(force / pressure) : ContactStress();
}

double regime_number(const ActiveContact& contact) { return contact.sliding ? 2 : 1; }

}  // namespace

ContactFields::ContactFields(Index count)
    : force(Matrix::Zero(3, count)),
      traction(force),
      pressure(Matrix::Zero(1, count)),
      shear(pressure),
      regime(pressure) {}

void ContactFields::add_to(Grid& grid) const {
  grid.point_fields.insert(grid.point_fields.end(), {{"contact_force", force},
                                                     {"contact_pressure", pressure},
                                                     {"contact_shear", shear},
                                                     {"contact_state", regime, true},
                                                     {"contact_traction", traction}});
}

ContactFields fields_by_node(const State& state, std::span<const ActiveContact> contacts) {
  ContactFields fields(state.mesh->node_count());
  const PressedNodes pressed(state, contacts);
  for (int node = 0; node < state.mesh->node_count(); ++node) {
    for (const PressedSide& side : pressed.sides(node)) {
      if (side.force.isZero(0)) continue;
      fields.force.col(node) += side.force;
      pressed.stress_at_vertex(node, side.first_push).show(node, fields);
    }
  }
  for (const ActiveContact& contact : contacts) {
    if (contact.site.is_of_kind(Lever::Kind::between_shapes)) continue;
    contact.site.for_each_share([&](int node, double share, double /*side*/) {
      if (share >= least_share) fields.regime(node) = std::max(fields.regime(node), regime_number(contact));
    });
  }
  return fields;
}

ContactFields fields_by_contact(const State& state, std::span<const ActiveContact> contacts) {
  ContactFields fields(std::ssize(contacts));
  const PressedNodes pressed(state, contacts);
  for (Index i = 0; const ActiveContact& contact : contacts) {
    fields.force.col(i) = contact.force;
    stress_of(contact, pressed).show(i, fields);
    fields.regime(i++) = regime_number(contact);
  }
  return fields;
}

}  // namespace slipstick
