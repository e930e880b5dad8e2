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

  void show(Index point, double area, ContactFields& fields) const {
    fields.force.col(point) += force;
    fields.traction.col(point) += force / area;
    fields.pressure(point) = std::max(fields.pressure(point), normal_force.dot(push()) / area);
    fields.shear(point) = std::max(fields.shear(point), friction / area);
  }
};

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

/// m². It is infinite between rigid shapes, which have no stress to show.
double area_under(const State& state, const ActiveContact& contact) {
  if (contact.site.is_of_kind(Lever::Kind::between_shapes)) return INFINITY;
  if (contact.site.patch) return contact.site.patch->area;
  double area = 0;
  contact.site.for_each_share([&](int node, double share, double side) {
    if (side > 0) area += share * contact_area(state, node, contact.normal);
  });
  return area;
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
                                                     {"contact_pressure", pressure.cwiseMax(0)},
                                                     {"contact_shear", shear.cwiseMax(0)},
                                                     {"contact_state", regime, true},
                                                     {"contact_traction", traction}});
}

ContactFields fields_by_node(const State& state, std::span<const ActiveContact> contacts) {
  ContactFields fields(state.mesh->node_count());
  std::vector<std::vector<PressedSide>> sides(state.mesh->node_count());
  for (const ActiveContact& contact : contacts) {
    if (contact.site.is_of_kind(Lever::Kind::between_shapes)) continue;
    contact.site.for_each_share([&](int node, double share, double side) {
      const Vector3 push = side * contact.normal;
      auto own = std::ranges::find_if(
          sides[node], [&](const PressedSide& one) { return one.first_push.dot(push) > same_face_cosine; });
      if (own == sides[node].end()) own = sides[node].insert(own, {push});
      own->add(contact, share, side);
      if (share >= least_share) fields.regime(node) = std::max(fields.regime(node), regime_number(contact));
    });
  }
  for (int node = 0; node < state.mesh->node_count(); ++node) {
    for (const PressedSide& side : sides[node])
      side.show(node, own_area(state, node, side, sides[node]), fields);
  }
  return fields;
}

ContactFields fields_by_contact(const State& state, std::span<const ActiveContact> contacts) {
  ContactFields fields(std::ssize(contacts));
  for (Index i = 0; const ActiveContact& contact : contacts) {
    PressedSide side{contact.normal};
    side.add(contact, 1, 1);
    side.show(i, area_under(state, contact), fields);
    fields.regime(i++) = regime_number(contact);
  }
  return fields;
}

}  // namespace slipstick
