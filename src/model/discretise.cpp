#include "src/model/discretise.h"

#include "src/model/meshing.h"
#include "src/model/overlap.h"
#include "src/model/patterns.h"
#include "src/model/selections.h"
#include "src/model/solid_body.h"

namespace slipstick {
namespace {

using SharedBodies = std::vector<std::shared_ptr<const Body>>;

BodyIndices indices_after(const SharedBodies& bodies) {
  if (bodies.empty()) return {};
  const Body& last = *bodies.back();
  return {last.number + 1, last.first_node + last.node_count,
          last.first_strain + last.elements->strain_size()};
}

ClothMesh first_cloth_mesh(const ClothSpec& spec, ReadingLog& log) {
  ClothMesh cloth{placed_mesh(spec, log)};
  const TriangleMesh& mesh = cloth.mesh;
  cloth.regions = select_regions(spec.regions, mesh.vertices, cells_of(mesh.triangles), mesh.groups);
  return cloth;
}

/// The other bodies, and after them the cloths on these meshes, which it also adds to `cloths`.
std::shared_ptr<Discretisation> with_cloths(const Model& model, SharedBodies bodies,
                                            std::vector<ClothMesh> meshes,
                                            std::vector<std::shared_ptr<ClothBody>>& cloths, Notes& notes) {
  cloths.clear();
  for (std::size_t c = 0; c < meshes.size(); ++c) {
    if (const ClothSpec& spec = model.cloths[c]; spec.panels || spec.changes_mesh())
      make_pattern(spec, meshes[c], notes);
    bodies.push_back(
        cloths.emplace_back(std::make_shared<ClothBody>(model, indices_after(bodies), meshes[c])));
  }
  return std::make_shared<Discretisation>(model, std::move(bodies));
}

ClothMesh later_cloth_mesh(const ClothBody& placed, const std::shared_ptr<const Pattern>& pattern) {
  ClothMesh cloth{pattern->surface(), {}, pattern, placed.labels, placed.mass};
  for (const PatternFace& face : pattern->faces) cloth.regions.push_back(placed.labels->regions[face.panel]);
  return cloth;
}

}  // namespace

std::shared_ptr<const Discretisation> discretise(const Model& model, ReadingLog& log) {
  SharedBodies bodies;
  for (const SolidSpec& spec : model.solids) {
    const TetMesh mesh = placed_mesh(spec, log);
    bodies.push_back(
        std::make_shared<SolidBody>(model, indices_after(bodies), mesh,
                                    select_regions(spec.regions, mesh.vertices, mesh.tets, mesh.groups)));
  }
  while (bodies.size() < model.first_cloth())
    bodies.push_back(std::make_shared<RigidBody>(model, indices_after(bodies)));
  std::vector<ClothMesh> meshes;
  meshes.reserve(model.cloths.size());
  for (const ClothSpec& spec : model.cloths) meshes.push_back(first_cloth_mesh(spec, log));
  std::vector<std::shared_ptr<ClothBody>> cloths;
  const std::shared_ptr<Discretisation> given = with_cloths(model, bodies, meshes, cloths, log.notes);

  // The corrected shape is the one at rest, so that nothing springs back. Selections go by the given one.
  std::shared_ptr<Discretisation> mesh = given;
  if (const Points moves = garment_corrections(model, *given, log.notes); moves.size() > 0) {
    for (std::size_t c = 0; c < meshes.size(); ++c) meshes[c].mesh.vertices += given->cloths[c]->part(moves);
    Notes said_already;
    mesh = with_cloths(model, bodies, meshes, cloths, said_already);
  }
  if (model.contact.interference > 0) mesh->retraction = retraction_for_interference(model, *mesh, log.notes);
  mesh->pins = select_pins(model, *given);
  for (const LoadSpec& load : model.loads) mesh->loads.push_back(select_load(load, *given));
  for (const ProbeSpec& probe : model.probes) mesh->probes.push_back(select_probe(probe, *given));
  for (const std::shared_ptr<ClothBody>& cloth : cloths) {
    if (cloth->pattern) mark_selections(model, *given, *mesh, *cloth);
  }
  return mesh;
}

std::shared_ptr<const Discretisation> rediscretise(const Model& model,
                                                   const std::shared_ptr<const Discretisation>& mesh,
                                                   std::span<const std::shared_ptr<const Pattern>> patterns) {
  const std::shared_ptr<const Discretisation>& placed = mesh->placed ? mesh->placed : mesh;
  SharedBodies bodies(mesh->shared_bodies.begin(), mesh->shared_bodies.end() - std::ssize(mesh->cloths));
  for (std::size_t c = 0; c < patterns.size(); ++c) {
    const ClothBody& now = *mesh->cloths[c];
    const BodyIndices indices = indices_after(bodies);
    if (const std::shared_ptr<const Pattern>& pattern = patterns[c] ? patterns[c] : now.pattern) {
      bodies.push_back(
          std::make_shared<ClothBody>(model, indices, later_cloth_mesh(*placed->cloths[c], pattern)));
    } else {
      bodies.push_back(indices == now ? mesh->shared_bodies[now.number] : now.rebuilt(model, indices));
    }
  }
  auto next = std::make_shared<Discretisation>(model, std::move(bodies));
  next->placed = placed;
  if (placed->retraction.size() > 0) {
    // Only solids retract, and their nodes come first.
    next->retraction = placed->retraction;
    next->retraction.conservativeResizeLike(Points::Zero(3, next->node_count()));
  }
  recover_selections(model, *next);
  return next;
}

}  // namespace slipstick
