#include "contact/guard/leniency.h"

#include <cmath>

#include "contact/guard/tangles.h"

namespace slipstick {
namespace {

/// With nothing excused, and with the nodes held still.
std::vector<Touch> touches_at_standstill(const Surfaces& surfaces, std::span<const Obstacle> obstacles,
                                         const Points& displacement, std::array<double, 2> times,
                                         double look_out) {
  const Allowances none = Allowances::none(surfaces.node_count);
  const Passage still{surfaces, obstacles, none, displacement, displacement, times[0], times[1], look_out};
  Findings found;
  find_on_shapes(still, found);
  find_on_surfaces(still, found);
  return std::move(found.touches);
}

/// Whether two of a node's touches leave it too little room. They must also be closing, if `closing`.
bool is_pinched(std::span<const Touch* const> touches, double thickness, bool closing) {
  for (const Touch* one : touches) {
    for (const Touch* other : touches) {
      const double room = one->still_gap + other->still_gap;
      const bool closes = room < one->start_gap + other->start_gap - one->tolerance;
      if (one->normal.dot(other->normal) < -0.5 && room < 2 * thickness && (closes || !closing)) return true;
    }
  }
  return false;
}

/// Of the released nodes, those that are still in an obstacle or on a triangle that crosses one.
std::vector<bool> caught_nodes(const Passage& step) {
  const Surfaces& surfaces = step.surfaces;
  std::vector<bool> caught(surfaces.node_count, false);
  if (std::ranges::count(step.allowances.released, true) == 0) return caught;
  const Points positions = surfaces.positions(step.start, step.obstacles, step.start_time);
  for (const Tangle& tangle : find_piercings(surfaces, positions)) {
    for (const int vertex : tangle.vertices) {
      if (vertex < surfaces.node_count) caught[vertex] = true;
    }
  }
  for (int node = 0; node < surfaces.node_count; ++node) {
    caught[node] =
        step.allowances.released[node] &&
        (caught[node] || std::ranges::any_of(surfaces.parts, [&](const Surfaces::Part& part) {
           return part.obstacle != nobody && is_inside(surfaces, part, positions, positions.col(node));
         }));
  }
  return caught;
}

}  // namespace

Points measure_room(const Surfaces& surfaces, std::span<const Obstacle> obstacles, const Points& displacement,
                    double time) {
  Points room = Points::Ones(3, surfaces.node_count);
  if (std::ranges::none_of(surfaces.parts, &Surfaces::Part::is_sheet)) return room;
  for (const Touch& touch : touches_at_standstill(surfaces, obstacles, displacement, {time, time}, 0)) {
    const ContactSite& site = touch.site;
    const double gap = touch.start_gap - touch.owed;
    if (touch.thickness == 0 || gap >= -touch.tolerance) continue;
    Allowances::Neighbour neighbour = Allowances::mesh;
    if (site.obstacle() != nobody && obstacles[site.obstacle()].shape) neighbour = Allowances::shape;
    if (site.other_body != nobody && surfaces.parts[site.body].is_sheet() &&
        surfaces.parts[site.other_body].is_sheet())
      neighbour = Allowances::sheet;
    site.for_each_node([&](int node, double /*weight*/) {
      if (surfaces.part_of(node).is_sheet())
        room(neighbour, node) = std::clamp(1 + gap / touch.thickness, 0.0, room(neighbour, node));
    });
  }
  return room;
}

std::vector<bool> release_pinched(const Passage& step) {
  const Surfaces& surfaces = step.surfaces;
  const std::vector<Touch> touches =
      touches_at_standstill(surfaces, step.obstacles, step.start, {step.start_time, step.end_time}, 3);
  std::vector<std::vector<const Touch*>> by_node(surfaces.node_count);
  for (const Touch& touch : touches) {
    if (touch.site.obstacle() == nobody || !surfaces.parts[touch.site.body].is_sheet()) continue;
    touch.site.for_each_node([&](int node, double weight) {
      if (weight > 0.1) by_node[node].push_back(&touch);
    });
  }
  std::vector<bool> released = caught_nodes(step);
  for (int node = 0; node < surfaces.node_count; ++node) {
    const bool was_released = step.allowances.released[node];
    const auto is_too_near = [](const Touch* touch) {
      return touch->start_gap - touch->owed < -0.5 * touch->thickness;
    };
    released[node] = released[node] ||
                     is_pinched(by_node[node], 2 * surfaces.part_of(node).radius, !was_released) ||
                     (was_released && std::ranges::any_of(by_node[node], is_too_near));
  }
  return released;
}

}  // namespace slipstick
