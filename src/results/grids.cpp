#include "src/results/grids.h"

#include <cmath>

#include "geometry/calculus/rotation.h"
#include "geometry/shapes/tessellate.h"
#include "src/diagnostics/observables.h"
#include "src/remesh/revision.h"
#include "src/results/contact_fields.h"
#include "src/results/rigid_grid.h"
#include "src/results/stress_fields.h"

namespace slipstick {
namespace {

/// By node: the mean of its contacts, by their forces.
Matrix friction_states(const State& state, std::span<const ActiveContact> contacts) {
  Matrix sums = Matrix::Zero(2, state.mesh->node_count());
  for (const ActiveContact& contact : contacts) {
    contact.site.for_each_share([&](int node, double share, double /*side*/) {
      sums.col(node) += share * contact.normal.dot(contact.force) * Vector2(contact.friction_state, 1);
    });
  }
  return (sums.row(1).array() > 0).select(sums.row(0).cwiseQuotient(sums.row(1)), 0);
}

Field numbering(const std::string& name, const std::vector<double>& numbers) {
  return {name, Matrix::Map(numbers.data(), 1, std::ssize(numbers)), true};
}

Grid placed_bodies(const Discretisation& mesh) {
  Grid grid{.points = converted(mesh, mesh.rest)};
  std::vector<double> owners;
  std::vector<double> regions;
  for (std::size_t b = 0; b < mesh.bodies.size(); ++b) {
    grid.add_cells(mesh.bodies[b].cells());
    owners.resize(grid.cell_count(), static_cast<double>(b));
    regions.insert(regions.end(), mesh.bodies[b].regions.begin(), mesh.bodies[b].regions.end());
  }
  grid.cell_fields.push_back(numbering("body", owners));
  if (!regions.empty() && std::ranges::max(regions) > 0)
    grid.cell_fields.push_back(numbering("region", regions));
  return grid;
}

void add_folds(const State& state, Grid& grid) {
  if (std::ranges::all_of(state.internal, [](const InternalVariables& own) { return own.folds.size() == 0; }))
    return;
  Matrix angles = Matrix::Zero(1, grid.cell_count());
  for (Index first = 0, b = 0; const Body& body : state.mesh->bodies) {
    const Points& folds = state.internal[b++].folds;
    if (folds.size() > 0)
      angles.middleCols(first, folds.cols()) = folds.cwiseAbs().colwise().maxCoeff() / degree;
    first += static_cast<Index>(body.element_count());
  }
  grid.cell_fields.push_back({"fold_angle", std::move(angles)});
}

/// In an obstacle's frame: the corners of a cube about each body, where it started and where it is.
Points surroundings(const State& state, const Pose& pose) {
  std::vector<Vector3> corners;
  for (const Body& body : state.mesh->bodies) {
    for (const Vector3& shift : {Vector3(0, 0, 0), mass_mean(*state.mesh, body, state.displacement)}) {
      const Vector3 centre = pose.to_local(body.centre, shift);
      for (int k = 0; k < 8; ++k) {
        const Vector3 corner(k % 2 == 0 ? -1 : 1, k % 4 < 2 ? -1 : 1, k < 4 ? -1 : 1);
        corners.emplace_back(centre + 0.8 * body.diagonal * corner);
      }
    }
  }
  return to_points(corners);
}

}  // namespace

Grid body_grid(const State& state, std::span<const ActiveContact> contacts) {
  Grid grid = placed_bodies(*state.mesh);
  const Points displacement = converted(*state.mesh, state.displacement);
  grid.points += displacement;
  grid.point_fields = {{"displacement", displacement}, {"velocity", converted(*state.mesh, state.velocity)}};
  fields_by_node(state, contacts).add_to(grid);
  if (state.node_slip.size() > 0) grid.point_fields.push_back({"slip_distance", state.node_slip.transpose()});
  if (!state.friction_states.empty())
    grid.point_fields.push_back({"friction_state", friction_states(state, contacts)});
  add_stress_fields(state, grid);
  add_folds(state, grid);
  if (!state.mesh->rigids.empty()) add_rigid_bodies(state, contacts, grid);
  return grid;
}

std::vector<Field> sizing_fields(const Model& model, const State& state) {
  if (std::ranges::none_of(model.cloths, [](const ClothSpec& cloth) { return cloth.remeshing.has_value(); }))
    return {};
  const SizingView view = view_sizing(model, state);
  Index cells = 0;
  for (const Body& body : state.mesh->bodies) cells += static_cast<Index>(body.element_count());
  Index rigid_cells = 0;
  for (const RigidBody* body : state.mesh->rigids) rigid_cells += std::ssize(body->picture.triangles);
  const auto after_solids = [&](const Matrix& values) {
    Matrix all = Matrix::Zero(values.rows(), cells + rigid_cells);
    all.middleCols(cells - values.cols(), values.cols()) = values;
    return all;
  };
  return {{"sizing", after_solids(view.tensor)},
          {"sizing_short", after_solids(view.lengths.row(0))},
          {"sizing_long", after_solids(view.lengths.row(1))}};
}

Grid obstacle_grid(const Model& model, const State& state) {
  Grid grid;
  std::vector<Vector3> points;
  std::vector<double> owners;
  std::vector<double> line_owners;
  std::vector<double> dot_owners;
  for (std::size_t o = 0; o < model.obstacles.size(); ++o) {
    const Obstacle& obstacle = model.obstacles[o];
    const Pose pose = obstacle.pose(state.time);
    const TriangleMesh surface =
        obstacle.shape ? tessellate(*obstacle.shape, surroundings(state, pose))
                       : TriangleMesh{obstacle.mesh->vertices(state.time), obstacle.mesh->triangles};
    const auto first = static_cast<int>(points.size());
    for (const auto& vertex : surface.vertices.colwise())
      points.emplace_back(pose.placed_centre + pose.arm(vertex));
    for (const auto& [a, b, c] : surface.triangles) {
      if (a == b) {
        grid.dots.push_back({first + a});
      } else if (b == c) {
        grid.lines.push_back({first + a, first + b});
      } else {
        grid.triangles.push_back({first + a, first + b, first + c});
      }
    }
    owners.resize(grid.triangles.size(), static_cast<double>(o));
    line_owners.resize(grid.lines.size(), static_cast<double>(o));
    dot_owners.resize(grid.dots.size(), static_cast<double>(o));
  }
  owners.insert(owners.end(), line_owners.begin(), line_owners.end());
  owners.insert(owners.end(), dot_owners.begin(), dot_owners.end());
  grid.points = to_points(points);
  grid.cell_fields.push_back(numbering("obstacle", owners));
  return grid;
}

Snapshot take_snapshot(const Model& model, const State& state, std::span<const ActiveContact> contacts) {
  return {{.mesh = state.mesh,
           .step = state.step,
           .time = state.time,
           .displacement = state.displacement,
           .velocity = state.velocity,
           .internal = state.internal,
           .contacts = {contacts.begin(), contacts.end()},
           .friction_states = state.friction_states,
           .node_slip = state.node_slip},
          obstacle_grid(model, state)};
}

Grid contact_grid(const State& state, std::span<const ActiveContact> contacts) {
  const auto count = static_cast<int>(contacts.size());
  Grid grid{.points = Points(3, count)};
  Matrix normals(3, count);
  Matrix slip_speeds(1, count);
  for (int i = 0; i < count; ++i) {
    const ActiveContact& contact = contacts[i];
    grid.points.col(i) = contact.site.place(state.mesh->rest, state.displacement);
    grid.dots.push_back({i});
    normals.col(i) = contact.normal;
    slip_speeds(i) = contact.slip_speed;
  }
  grid.point_fields = {{"contact_normal", normals}, {"slip_speed", slip_speeds}};
  fields_by_contact(state, contacts).add_to(grid);
  return grid;
}

Grid mode_grid(const Discretisation& mesh, const Vibration& vibration) {
  Grid grid = placed_bodies(mesh);
  for (const Points& shape : vibration.shapes) {
    grid.point_fields.push_back(
        {"mode_" + std::to_string(grid.point_fields.size() + 1), converted(mesh, shape)});
  }
  return grid;
}

}  // namespace slipstick
