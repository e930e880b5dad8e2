#include "src/model/meshing.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>

#include "geometry/fill/solid_file.h"
#include "geometry/fill/tetrahedralize.h"
#include "geometry/io/mesh_file.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/quadratic.h"
#include "geometry/mesh/raise_order.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/subdivide.h"

namespace slipstick {
namespace {

struct Mesher {
  ReadingLog& log;
  std::optional<bool> welds;
  Vector3 stretch;

  template <class Shape>
  TetMesh stretched(const Shape& shape) const {
    TetMesh mesh = (*this)(shape);
    mesh.vertices = stretch.asDiagonal() * mesh.vertices;
    return mesh;
  }

  /// A surface is stretched before it is filled, so that its elements come out well shaped.
  TetMesh stretched(const SolidSpec::MeshFile& file) const { return (*this)(file); }

  TetMesh operator()(const SolidSpec::BoxGrid& box) const { return box_mesh(box.size, box.cells); }
  TetMesh operator()(const SolidSpec::SphereGrid& sphere) const {
    return sphere_mesh(sphere.radius, sphere.cells);
  }

  TetMesh operator()(const SolidSpec::HemisphereGrid& half) const {
    return hemisphere_mesh(half.radius, half.cells);
  }

  TetMesh operator()(const SolidSpec::CylinderGrid& cylinder) const {
    return cylinder_mesh(cylinder.radius, cylinder.length, cylinder.cells[0], cylinder.cells[1]);
  }

  TetMesh operator()(const SolidSpec::MeshFile& file) const {
    const std::string source = file.path.string();
    auto read = file.repairs ? read_mended_mesh(file.path, log, welds) : read_mesh(file.path, log, welds);
    std::visit([&](auto& any) { any.vertices = stretch.asDiagonal() * any.vertices; }, read);
    if (const auto* surface = std::get_if<TriangleMesh>(&read)) {
      read = tetrahedralize(*surface, {file.element_size, file.keeps_surface}, source, log.notes);
    } else if (file.element_size) {
      throw InputError(source, "mesh_size cannot change a mesh that already has tetrahedra",
                       "Remove mesh_size.");
    }
    TetMesh mesh = std::get<TetMesh>(std::move(read));
    for (Bulge& bulge : mesh.bulges) bulge.offset = stretch.cwiseProduct(bulge.offset);
    name_cavities(mesh);
    if (const int pieces = count_pieces(mesh); pieces > 1) {
      log.notes.push_back(
          fmt::format("{}: its {} pieces share no vertex, so they move apart freely", source, pieces));
    }
    return mesh;
  }
};

struct CurvedSurface {
  SurfaceMap operator()(const SolidSpec::BoxGrid& /*box*/) const { return {}; }
  SurfaceMap operator()(const SolidSpec::MeshFile& /*file*/) const { return {}; }

  SurfaceMap operator()(const SolidSpec::SphereGrid& sphere) const {
    return [radius = sphere.radius](const Vector3& point) { return Vector3(radius * point.normalized()); };
  }

  SurfaceMap operator()(const SolidSpec::CylinderGrid& cylinder) const {
    return [radius = cylinder.radius](const Vector3& point) {
      return Vector3(radius * Vector3(point.x(), 0, point.z()).normalized() + point.y() * Vector3::UnitY());
    };
  }
};

/// Empty unless it is a built-in round shape.
SurfaceMap round_surface(const SolidSpec& spec) {
  const SurfaceMap round = std::visit(CurvedSurface{}, spec.shape);
  if (!round) return {};
  return [round, &spec](const Vector3& point) {
    return Vector3(spec.stretch.cwiseProduct(round(point.cwiseQuotient(spec.stretch))));
  };
}

/// Each time, an element becomes so many `pieces`.
template <class Mesh>
void subdivide_as_asked(const BodySpec& spec, std::size_t elements, double pieces, long most, Mesh& mesh) {
  if (const double count = static_cast<double>(elements) * std::pow(pieces, spec.subdivisions);
      count > static_cast<double>(most))
    throw InputError(spec.place,
                     fmt::format("`subdivide` makes {:.3g} elements, and the limit is {}", count, most),
                     "Lower it.");
  for (int k = 0; k < spec.subdivisions; ++k) subdivide(mesh);
}

/// Works on the mesh before it is placed.
void refine_towards(const SolidSpec::Refinement& region, const SolidSpec& spec, TetMesh& mesh, Notes& notes) {
  const Vector3 centre = spec.rotation.transpose() * (region.centre - spec.translation) / spec.scale;
  const SizeField size = [&](const Vector3& point) {
    return (region.size +
            region.growth * std::max(0.0, spec.scale * (point - centre).norm() - region.radius)) /
           spec.scale;
  };
  const std::size_t before = mesh.tets.size();
  if (region.size < 1e-6 * spec.scale * diagonal(mesh.vertices) || !refine(mesh, size, round_surface(spec))) {
    throw InputError(spec.place, "its refinement is too fine",
                     "Raise refine.size or refine.growth, or lower refine.radius.");
  }
  if (mesh.tets.size() == before)
    notes.push_back(fmt::format("refine leaves '{}' as it is. Check its place and size", spec.name));
}

void require_unfolded(const SolidSpec& spec, const TetMesh& mesh) {
  const EdgeNodes edges(mesh.tets, static_cast<int>(mesh.vertices.cols()));
  for (const Tet& tet : mesh.tets) {
    const ControlPoints x = mesh.vertices(Eigen::indexing::all, edges.nodes_of(tet));
    for (int k = 0; k < gauss_points; ++k) {
      if (gauss_volume(x, k) > 0) continue;
      throw InputError(spec.place,
                       fmt::format("the edges of its element at {} curve so much that it folds over",
                                   describe(middle_of(mesh.vertices, tet))),
                       "Mesh it more finely there, or with straight edges.");
    }
  }
}

}  // namespace

TetMesh placed_mesh(const SolidSpec& spec, ReadingLog& log) {
  TetMesh mesh = std::visit(
      [&](const auto& shape) { return Mesher{log, spec.welds, spec.stretch}.stretched(shape); }, spec.shape);
  if (spec.order == 1 && !mesh.bulges.empty()) {
    log.notes.push_back(
        fmt::format("the mesh of '{}' is quadratic, but only its corners are used, and linear elements are "
                    "far stiffer in "
                    "bending. Set order = 2",
                    spec.name));
  }
  TetMesh curved = spec.order == 2 ? mesh : TetMesh();
  if (spec.refinement) refine_towards(*spec.refinement, spec, mesh, log.notes);
  if (const SurfaceMap round = round_surface(spec); round && spec.order == 2)
    curve_onto(round, curved = mesh);
  subdivide_as_asked(spec, mesh.tets.size(), 8, max_tets, mesh);
  if (spec.order == 2) raise_order(curved, mesh);
  mesh.vertices = (spec.scale * spec.rotation * mesh.vertices).colwise() + spec.translation;
  for (const Tet& tet : mesh.tets) {
    const TetVertices x = corners(mesh.vertices, tet);
    const double resolved = 1e-10 * x.cwiseAbs().maxCoeff();
    if (!(signed_volume(x) > std::pow(resolved, 3)) || !(quality(x) > 1e-9)) {
      throw InputError(spec.place,
                       "its elements are too thin or too small for their distance from the origin",
                       "Check its size, scale and translation.");
    }
  }
  if (spec.order == 2) require_unfolded(spec, mesh);
  return mesh;
}

TriangleMesh placed_mesh(const ClothSpec& spec, ReadingLog& log) {
  TriangleMesh mesh;
  std::string source = spec.place;
  if (const auto* grid = std::get_if<ClothSpec::Grid>(&spec.shape)) {
    mesh = grid_mesh(grid->size, grid->cells);
  } else {
    source = std::get<std::filesystem::path>(spec.shape).string();
    mesh = (spec.panels ? read_panels : read_surface)(source, log, spec.welds);
    // The start of the run is checked for crossings, if the cloth meets itself.
    require_sound(mesh, {Defect::Kind::open, Defect::Kind::crossing, Defect::Kind::branching}, source);
  }
  subdivide_as_asked(spec, mesh.triangles.size(), 4, max_triangles, mesh);
  if (std::holds_alternative<std::filesystem::path>(spec.shape) && order_seams(mesh) && spec.changes_mesh()) {
    throw InputError(source, "a cloth with a seam of three panels cannot be remeshed or torn",
                     "Remove `remesh` and `strength`, or leave the third panel out.");
  }
  mesh.vertices =
      (spec.scale * spec.rotation * spec.stretch.asDiagonal() * mesh.vertices).colwise() + spec.translation;
  for (const Triangle& face : mesh.triangles) {
    const Matrix3 x = mesh.vertices(Eigen::indexing::all, face);
    const double size = (x.colwise() - x.col(0)).norm();
    if (!(area_vector(mesh.vertices, face).norm() > size * (1e-7 * size + 1e-10 * x.cwiseAbs().maxCoeff()))) {
      throw InputError(source,
                       fmt::format("the triangle placed at {} has no area", describe(x.rowwise().mean())),
                       "Remove or merge it, and check the cloth's size, scale and translation.");
    }
  }
  return mesh;
}

}  // namespace slipstick
