#include "src/model/overlap.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <set>

#include "contact/detection/detector.h"
#include "contact/detection/mortar_candidates.h"
#include "contact/detection/shape_pairs.h"
#include "contact/guard/retraction.h"
#include "contact/guard/standstill.h"
#include "contact/guard/tangles.h"
#include "contact/guard/untangling.h"
#include "geometry/shapes/support.h"

namespace slipstick {
namespace {

// Overlaps with a shape at the start, over the body's diagonal. Coordinates typed to four digits should pass.
constexpr double refused_overlap = 1e-4;
constexpr double noted_overlap = 1e-6;

/// A garment is corrected by up to this part of its diagonal. Deeper tangles leave in doubt what was meant.
constexpr double corrected_overlap = 0.04;

constexpr const char* interference_remedy =
    "For a press fit, set contact.interference to the time over which to push them apart.";

/// How deep a body lies in a shape after a displacement, and where.
std::pair<Distance, Vector3> deepest_point(const Obstacle& obstacle, const Discretisation& mesh,
                                           const Body& body, const Points& displacement) {
  const Pose pose = obstacle.pose(0);
  Distance deepest{0, Vector3::Zero()};
  Vector3 place = Vector3::Zero();
  const auto test = [&](std::span<const int> nodes) {
    Simplex corners(3, std::ssize(nodes));
    for (Index k = 0; k < corners.cols(); ++k)
      corners.col(k) = pose.to_local(mesh.rest.col(nodes[k]), displacement.col(nodes[k]));
    const Vector3 point = corners * nearest_point(*obstacle.shape, corners).weights.head(corners.cols());
    const Distance here = distance(*obstacle.shape, point);
    if (here.value >= deepest.value) return;
    deepest = here;
    place = pose.placed_centre + pose.arm(point);
  };
  const int first = body.first_node + (mesh.surfaces.parts[body.number].rigid != nobody ? frame_size : 0);
  for (int node = first; node < body.first_node + body.node_count; ++node) test({&node, 1});
  if (body.traits.has_thickness) std::ranges::for_each(body.surface, test);
  return {deepest, place};
}

void check_shape(const Obstacle& obstacle, const Discretisation& mesh, const Body& body, const BodySpec& spec,
                 const Points& start, Notes& notes) {
  const auto [deepest, place] = deepest_point(obstacle, mesh, body, start);
  const std::string cause = fmt::format("{}'{}' starts {:.3g} m inside '{}', at {}",
                                        body.edge_nodes.empty() ? "" : "the control net of ", body.name,
                                        -deepest.value, obstacle.name, describe(place));
  // The net of a curved body stands out of it, so only its true surface counts for a refusal.
  const Points on_surface = vertex_positions(mesh, start) - mesh.rest;
  const double true_depth =
      -deepest_point(obstacle, mesh, body, body.edge_nodes.empty() ? start : on_surface).first.value;
  if (true_depth > refused_overlap * body.diagonal) {
    const Vector3 shift = (body.thickness / 2 - deepest.value) * (obstacle.pose(0).rotation * deepest.normal);
    const bool shift_helps =
        deepest_point(obstacle, mesh, body, start.colwise() + shift).first.value > deepest.value / 2;
    const std::string remedy =
        shift_helps ? fmt::format("Add {} to its translate to bring that point out.", describe(shift))
                    : "Moving it would push another point in, so check the sizes.";
    throw InputError(spec.place, cause,
                     body.traits.has_thickness ? remedy : remedy + " " + interference_remedy);
  }
  if (-deepest.value > noted_overlap * body.diagonal)
    notes.push_back(cause + "; the first step pushes it out");
}

/// The obstacles, and after them the rigid shapes under their names.
std::vector<Obstacle> all_obstacles(const Model& model, const Discretisation& mesh,
                                    const Points& displacement) {
  std::vector<Obstacle> all = with_rigid_shapes(model.obstacles, mesh.surfaces, displacement);
  for (std::size_t r = 0; r < model.rigids.size(); ++r)
    all[model.obstacles.size() + r].name = model.rigids[r].name;
  return all;
}

/// Calls `visit(body, other, depth, place)` where a rigid shape overlaps a shape or a mesh obstacle, and
/// with an infinite depth where its centre lies inside a closed surface.
template <class Visit>
void for_each_rigid_overlap(const Model& model, const Discretisation& mesh, const Points& displacement,
                            double time, const Visit& visit) {
  if (mesh.rigids.empty()) return;
  const CollisionMesh& surfaces = mesh.surfaces;
  const ContactOffsets none = ContactOffsets::none(mesh.node_count());
  const std::vector<RigidSweep> rigids = sweep_rigids(surfaces, displacement, displacement);
  Detection found;
  find_between_shapes({surfaces, model.obstacles, none, displacement, displacement, time, time}, rigids, {},
                      found);
  std::ranges::sort(found.candidates, {},
                    [](const Candidate& one) { return one.still_gap - one.deferred_gap; });
  std::set<ContactSite::Partners> seen;
  for (const Candidate& candidate : found.candidates) {
    const ContactSite& site = candidate.site;
    if (!seen.insert(site.partners()).second) continue;
    visit(mesh.bodies[site.body], partner_name(model, site), candidate.deferred_gap - candidate.still_gap,
          site.lever->end);
  }
  const Points positions = surfaces.positions(displacement, model.obstacles, time);
  for (const RigidSweep& rigid : rigids) {
    for (const CollisionMesh::Part& part : surfaces.parts) {
      if (rigid.body.shape && is_inside(surfaces, part, positions, rigid.path.centre))
        visit(mesh.bodies[rigid.body.body], name_of(model, part), INFINITY,
              surfaces.origin + rigid.path.centre);
    }
  }
}

[[noreturn]] void refuse(const Model& model, const CollisionMesh& surfaces, const Tangle& tangle) {
  const auto [first, second] = tangle.parts;
  const std::string other = first == second ? "itself" : "'" + name_of(model, surfaces.parts[second]) + "'";
  constexpr std::array verbs{"crosses", "lies inside", "has no distance from"};
  std::string remedy =
      first == second ? "Mend the mesh there, or set contact.self = false." : "Move one of them.";
  if (tangle.kind == Tangle::Kind::coincident)
    remedy += " A sheet needs some distance from another sheet, to tell which side it is on.";
  const bool has_sheet = surfaces.parts[first].is_sheet() || surfaces.parts[second].is_sheet();
  if (first != second && !has_sheet && model.contact.interference == 0)
    remedy += std::string(" ") + interference_remedy;
  throw InputError(
      model.body(std::min(first, second)).place,
      fmt::format("the scene starts tangled: '{}' {} {} at {}", name_of(model, surfaces.parts[first]),
                  verbs.at(static_cast<std::size_t>(tangle.kind)), other, describe(tangle.place)),
      remedy);
}

/// Overlaps that the test for crossings misses.
void check_skin_overlaps(const Model& model, const Discretisation& mesh, const Points& start, Notes& notes) {
  const auto cause = [&](const Candidate& overlap) {
    const ContactSite& site = overlap.site;
    return fmt::format("'{}' starts {:.3g} m inside '{}', at {}", model.body(site.body).name,
                       -overlap.start_gap, partner_name(model, site), describe(site.mean(mesh.rest)));
  };
  const auto note_deepest = [&](const std::vector<Candidate>& overlaps, const char* sequel) {
    const auto deepest = std::ranges::min_element(overlaps, {}, &Candidate::start_gap);
    if (deepest != overlaps.end() &&
        -deepest->start_gap > noted_overlap * mesh.bodies[deepest->site.body].diagonal)
      notes.push_back(
          fmt::format("{}; {}. For a press fit, set contact.interference", cause(*deepest), sequel));
  };
  note_deepest(find_skin_overlaps(mesh.surfaces, model.obstacles, start), "pushing it out can take 20 steps");
  // Solids in mortar contact may start as deep in each other as those that meet in point pairs.
  const std::vector<Candidate> mortared = find_mortar_overlaps(mesh.surfaces, model.obstacles, start);
  for (const Candidate& overlap : mortared) {
    const ContactSite& site = overlap.site;
    const double skins =
        2 * CollisionMesh::skin_ratio / CollisionMesh::mortar_skin_ratio * mesh.surfaces.skins[site.nodes[0]];
    if (-overlap.start_gap > skins) {
      throw InputError(model.body(site.body).place, cause(overlap),
                       std::string("Move one of them. ") + interference_remedy);
    }
  }
  note_deepest(mortared, "the first step pushes it out");
}

}  // namespace

void check_overlap(const Model& model, const Discretisation& mesh, Notes& notes) {
  const Points start = retracted(model, mesh, Points::Zero(3, mesh.node_count()), 0);
  for (const Obstacle& obstacle : all_obstacles(model, mesh, start)) {
    for (const Body& body : mesh.bodies) {
      if (obstacle.shape && !body.surface.empty())
        check_shape(obstacle, mesh, body, model.body(body.number), start, notes);
    }
  }
  const auto judge = [&](const Body& body, const std::string& other, double depth, const Vector3& place) {
    const std::string cause =
        fmt::format("'{}' starts {}inside '{}', at {}", body.name,
                    std::isfinite(depth) ? fmt::format("{:.3g} m ", depth) : "", other, describe(place));
    if (depth > refused_overlap * body.diagonal)
      throw InputError(model.body(body.number).place, cause,
                       "Move one of them. A rigid body cannot give way.");
    if (depth > noted_overlap * body.diagonal) notes.push_back(cause + "; the first step pushes it out");
  };
  for_each_rigid_overlap(model, mesh, start, 0, judge);
  if (const auto tangle = find_tangle(mesh.surfaces, mesh.surfaces.positions(start, model.obstacles, 0)))
    refuse(model, mesh.surfaces, *tangle);
  check_skin_overlaps(model, mesh, start, notes);
}

Points garment_corrections(const Model& model, const Discretisation& mesh, Notes& notes) {
  std::vector<double> reaches(mesh.bodies.size(), 0);
  const Points still = Points::Zero(3, mesh.node_count());
  const std::vector<Obstacle> obstacles = all_obstacles(model, mesh, still);
  bool is_in_a_shape = false;
  for (const ClothBody* cloth : mesh.cloths) {
    if (!std::holds_alternative<std::filesystem::path>(cloth->spec.shape)) continue;
    reaches[cloth->number] = corrected_overlap * cloth->diagonal;
    is_in_a_shape = is_in_a_shape || std::ranges::any_of(obstacles, [&](const Obstacle& obstacle) {
                      return obstacle.shape && -deepest_point(obstacle, mesh, *cloth, still).first.value >
                                                   refused_overlap * cloth->diagonal;
                    });
  }
  if (std::ranges::max(reaches) == 0) return {};
  // Shapes that a run would start with as they are stay out of it.
  const Points moves =
      find_untangling(mesh.surfaces, is_in_a_shape ? obstacles : std::span<const Obstacle>(), reaches)
          .value_or(still);
  for (const ClothBody* cloth : mesh.cloths) {
    const Vector lengths = cloth->part(moves).colwise().norm();
    Index farthest = 0;
    if (lengths.maxCoeff(&farthest) == 0) continue;
    notes.push_back(fmt::format(
        "'{}' started slightly tangled, so {} of its vertices were moved clear, by up to {:.3g} m at {}",
        cloth->name, (lengths.array() > 0).count(), lengths[farthest],
        describe(cloth->vertices.col(farthest))));
  }
  return moves.isZero(0) ? Points() : moves;
}

Points retraction_for_interference(const Model& model, const Discretisation& mesh, Notes& notes) {
  std::optional<Points> moves =
      find_retraction(mesh.surfaces, all_obstacles(model, mesh, Points::Zero(3, mesh.node_count())));
  if (!moves) {
    throw InputError(model.source, "the solids overlap too deeply for contact.interference",
                     "It takes overlaps of up to about an element, and well below a wall's thickness.");
  }
  if (moves->size() == 0)
    notes.emplace_back("contact.interference has no effect, since no solid starts with a notable overlap");
  return std::move(*moves);
}

void check_displacement(const Model& model, const Discretisation& mesh, const Points& displacement,
                        double time) {
  const Points seen = retracted(model, mesh, displacement, time);
  const auto reject = [&](const std::string& name, const std::string& other, const Vector3& place) {
    throw InputError(
        model.source,
        fmt::format("at these positions '{}' crosses '{}', near {}", name, other, describe(place)),
        "Move it clear.");
  };
  for_each_rigid_overlap(model, mesh, seen, time,
                         [&](const Body& body, const std::string& other, double depth, const Vector3& place) {
                           if (depth > refused_overlap * body.diagonal) reject(body.name, other, place);
                         });
  for (const Obstacle& obstacle : all_obstacles(model, mesh, seen)) {
    const Pose pose = obstacle.pose(time);
    for (int node = 0; node < mesh.node_count() && obstacle.shape; ++node) {
      const Body& body = mesh.body_at(node);
      if (body.surface.empty()) continue;
      if (distance(*obstacle.shape, pose.to_local(mesh.rest.col(node), seen.col(node))).value <
          -refused_overlap * body.diagonal)
        reject(body.name, obstacle.name, mesh.rest.col(node) + displacement.col(node));
    }
  }
  const CollisionMesh& surfaces = mesh.surfaces;
  for (const Tangle& tangle : find_piercings(surfaces, surfaces.positions(seen, model.obstacles, time)))
    reject(name_of(model, surfaces.parts[tangle.parts[0]]), name_of(model, surfaces.parts[tangle.parts[1]]),
           tangle.place);
}

std::string describe_start_overlap(const Model& model, const Discretisation& mesh) {
  const ContactOffsets offsets = ContactOffsets::none(mesh.node_count());
  const Points still = retracted(model, mesh, Points::Zero(3, mesh.node_count()), 0);
  Detector detector(collision_scene(model, mesh), offsets, still, 0, 0);
  detector.look_ahead(still);
  std::string cause;
  double deepest = 0;
  for (const Candidate& candidate : detector.candidates()) {
    const ContactSite& site = candidate.site;
    const double depth = candidate.deferred_gap - candidate.start_gap;
    if (candidate.thickness > 0 || candidate.leans ||
        depth <= std::max(deepest, noted_overlap * mesh.bodies[site.body].diagonal))
      continue;
    deepest = depth;
    cause = fmt::format("'{}' starts {:.3g} m inside '{}'", model.body(site.body).name, depth,
                        partner_name(model, site));
  }
  return cause;
}

const std::string& partner_name(const Model& model, const ContactSite& site) {
  return site.obstacle() != nobody ? model.obstacles[site.obstacle()].name : model.body(site.other_body).name;
}

const std::string& name_of(const Model& model, const CollisionMesh::Part& part) {
  return part.body != nobody ? model.body(part.body).name : model.obstacles[part.obstacle].name;
}

}  // namespace slipstick
