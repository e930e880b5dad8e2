#include "src/scene/read_bodies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fem/cloth/fabrics.h"
#include "fem/cloth/sheet.h"
#include "geometry/calculus/rotation.h"
#include "geometry/io/mesh_file.h"
#include "geometry/io/wires.h"
#include "geometry/mesh/repair.h"
#include "src/scene/model_keys.h"
#include "src/scene/read_adaptive.h"
#include "src/scene/read_material.h"

namespace slipstick {
namespace {

Matrix3 rotation_of(const Value& owner) {
  return rotation_about(direction_of(owner["rotate"]["axis"]), degree * owner["rotate"]["degrees"].number);
}

void require_modest_grid(const Value& cells, double count) {
  if (6 * count > max_tets) {
    cells.reject(fmt::format("makes {:.3g} tetrahedra, and the limit is {}", 6 * count, max_tets),
                 "Use fewer cells.");
  }
}

int even_count_of(const Value& cells) {
  if (count_of(cells) % 2 != 0)
    cells.reject(fmt::format("is {}", cells.number), "A round shape needs an even count across.");
  return count_of(cells);
}

decltype(SolidSpec::shape) read_solid_shape(const Value& solid) {
  const Value* size = solid.find("mesh_size");
  if (const Value* mesh = solid.find("mesh")) {
    SolidSpec::MeshFile file{mesh->text, {}, solid["keep_surface"].flag, solid["repair"].flag};
    if (size != nullptr) file.element_size = size->number / scales_of(solid).x();
    return file;
  }
  if (size != nullptr)
    size->reject("applies only to a surface in a mesh file", "Set the shape's cells instead.");
  for (const char* key : {"keep_surface", "repair"}) {
    if (solid[key].flag) solid[key].reject("applies only to a mesh file", "Remove it.");
  }
  if (const Value* box = solid.find("box")) {
    const Value& cells = (*box)["cells"];
    require_modest_grid(cells, vector_of(cells).prod());
    return SolidSpec::BoxGrid{vector_of((*box)["size"]),
                              {count_of(cells.items[0]), count_of(cells.items[1]), count_of(cells.items[2])}};
  }
  const auto round_grid = [](const Value& shape) {
    require_modest_grid(shape["cells"], std::pow(shape["cells"].number, 3));
    return SolidSpec::SphereGrid{shape["radius"].number, even_count_of(shape["cells"])};
  };
  if (const Value* sphere = solid.find("sphere")) return round_grid(*sphere);
  if (const Value* half = solid.find("hemisphere")) return SolidSpec::HemisphereGrid{round_grid(*half)};
  const Value& cylinder = solid["cylinder"];
  const Value& cells = cylinder["cells"];
  require_modest_grid(cells, std::pow(cells.items[0].number, 2) * cells.items[1].number);
  return SolidSpec::CylinderGrid{cylinder["radius"].number,
                                 cylinder["length"].number,
                                 {even_count_of(cells.items[0]), count_of(cells.items[1])}};
}

std::optional<SolidSpec::Refinement> read_refinement(const Value* table) {
  if (table == nullptr) return std::nullopt;
  const Value& refine = *table;
  SolidSpec::Refinement spec{vector_of(refine["at"]), refine["radius"].number, refine["size"].number,
                             refine["growth"].number};
  if (spec.radius > 100 * spec.size)
    refine.reject("would make too many tetrahedra", "Make its size at least 1/100 of its radius.");
  return spec;
}

void require_cloth_keys(const Value& material, const std::string& kind,
                        const std::vector<std::string>& needed, std::vector<std::string> allowed) {
  allowed.emplace_back("compression");
  require_keys(material, kind, needed, std::move(allowed));
}

/// In Pa.
Matrix3 read_weave(const Value& material) {
  require_cloth_keys(material, "a woven shell", {"warp", "weft", "shear", "density"},
                     {"poisson", "bending", "warp_direction", "yield_curvature", "strength"});
  const double warp = material["warp"].number;
  const double weft = material["weft"].number;
  const double poisson = number_or(material, "poisson", 0);
  if (material["shear"].number == 0)
    material["shear"].reject("is 0", "A weave needs a shear modulus above 0.");
  if (poisson * poisson * weft >= warp) {
    material["poisson"].reject(
        fmt::format("is {}, where this weave's energy has no lower bound", poisson),
        fmt::format("Keep its size below the root of warp / weft, {:.3g}.", std::sqrt(warp / weft)));
  }
  return sheet_moduli(warp, weft, material["shear"].number, poisson);
}

/// `moduli` are in Pa.
SheetMaterial make_shell(const Value& material, const Matrix3& moduli, double thickness,
                         const Matrix3& rotation) {
  const Value* direction = material.find("warp_direction");
  const Vector3 warp = direction != nullptr ? direction_of(*direction) : Vector3::UnitX();
  const double bending = number_or(material, "bending", moduli(0, 0) * std::pow(thickness, 3) / 12);
  return {thickness * moduli, bending / moduli(0, 0) * moduli, thickness, rotation * warp,
          rotation * frame_from_normal(warp).col(1)};
}

const Fabric* fabric_of(const Value& material) {
  const Value* name = material.find("fabric");
  if (name == nullptr || material["model"].text != "shell") return nullptr;
  return &*std::ranges::find(fabrics, name->text, &Fabric::name);
}

/// The least Young's modulus in the plane, Pa.
double least_modulus(const Value& material, const ClothSpec& cloth) {
  if (const Fabric* fabric = fabric_of(material)) return fabric->young;
  if (const Value* structural = material.find("structural")) return structural->number / cloth.thickness;
  if (const Value* young = material.find("young")) return young->number;
  return std::min(material["warp"].number, material["weft"].number);
}

ClothSpec::Material read_cloth_material(const Value& material, const ClothSpec& cloth) {
  // A named fabric keeps its measured thickness, whatever distance contact keeps.
  if (const Fabric* fabric = fabric_of(material)) {
    require_cloth_keys(material, "a named fabric", {"fabric"},
                       {"density", "bending", "yield_curvature", "strength"});
    const double density = number_or(material, "density", fabric->area_density / fabric->thickness);
    return {std::string(fabric->name), density * fabric->thickness / cloth.thickness,
            make_shell(material, isotropic_moduli(fabric->young, fabric->poisson), fabric->thickness,
                       cloth.rotation)};
  }
  ClothSpec::Material spec{material["model"].text, number_or(material, "density", 0)};
  if (spec.model == "springs") {
    require_cloth_keys(material, "the springs model", {"structural", "shear", "bend", "density"}, {});
    spec.law =
        ClothSpec::Springs{material["structural"].number, material["shear"].number, material["bend"].number};
  } else if (material.find("warp") != nullptr || material.find("weft") != nullptr) {
    spec.law = make_shell(material, read_weave(material), cloth.thickness, cloth.rotation);
  } else {
    require_cloth_keys(material, "an isotropic shell", {"young", "poisson", "density"},
                       {"bending", "yield_curvature", "strength"});
    spec.law = make_shell(material, isotropic_moduli(material["young"].number, material["poisson"].number),
                          cloth.thickness, cloth.rotation);
  }
  return spec;
}

template <class ReadMaterial>
auto read_regions(const Value& body, const SignalReader& signals, const ReadMaterial& read_material) {
  std::vector<Region<decltype(read_material(body))>> regions{{"", {}, read_material(body["material"])}};
  if (const Value* table = body.find("regions")) {
    for (const Value& region : table->items)
      regions.push_back({region.key, signals.selection(region), read_material(region["material"])});
  }
  return regions;
}

MeshSequence read_obstacle_frames(const Value& obstacle, ReadingLog& log) {
  const Value& mesh = obstacle["mesh"];
  if (obstacle.find("sequence") == nullptr) {
    std::optional<TriangleMesh> wires = read_wires(mesh.text, log);
    TriangleMesh surface = wires ? std::move(*wires) : read_surface(mesh.text, log);
    return {std::move(surface.triangles), {std::move(surface.vertices)}};
  }
  const Files frames = numbered_files(mesh.text);
  if (frames.size() < 2) {
    mesh.reject("starts no sequence, since no file has the next number in its name",
                "Name the files as in body_0001.obj, body_0002.obj, and give the first.");
  }
  log.files.insert(log.files.end(), frames.begin(), frames.end());
  return read_sequence(frames);
}

std::shared_ptr<const ObstacleMesh> read_obstacle_mesh(const Value& obstacle, ReadingLog& log) {
  ObstacleMesh mesh{read_obstacle_frames(obstacle, log)};
  if (const Value* sequence = obstacle.find("sequence")) mesh.frame_rate = (*sequence)["fps"].number;
  mesh.delay = obstacle["settle"].number;
  for (Points& frame : mesh.frames) frame = scales_of(obstacle).asDiagonal() * frame;
  mesh.is_closed = std::ranges::none_of(mesh.triangles, is_collapsed) &&
                   wind_outwards(mesh.frames.front(), mesh.triangles);
  return std::make_shared<const ObstacleMesh>(std::move(mesh));
}

}  // namespace

Vector3 scales_of(const Value& owner) {
  const Value& scale = owner["scale"];
  return scale.kind == Value::Kind::list ? vector_of(scale) : Vector3::Constant(scale.number);
}

BodySpec read_body(const Value& body) {
  const Value* weld = body.find("weld");
  if (weld != nullptr && body.find("mesh") == nullptr)
    weld->reject("applies only to a mesh file", "Remove it.");
  return {.name = body.key,
          .place = place_of(body),
          .scale = scales_of(body).x(),
          .stretch = scales_of(body) / scales_of(body).x(),
          .rotation = rotation_of(body),
          .translation = vector_of(body["translate"]),
          .velocity = vector_of(body["velocity"]),
          .angular_velocity = vector_of(body["angular_velocity"]),
          .welds = weld != nullptr ? std::optional(weld->flag) : std::nullopt,
          .mass_damping = body["damping"]["mass"].number,
          .stiffness_damping = number_or(body["damping"], "stiffness", 0),
          .subdivisions = static_cast<int>(number_or(body, "subdivide", 0))};
}

Shape read_shape(const Value& owner) {
  const Vector3 scale = scales_of(owner);
  if (const Value* box = owner.find("box")) return Box{scale.cwiseProduct(vector_of((*box)["size"]))};
  if (const Value* plane = owner.find("plane")) {
    const Vector3 normal = direction_of((*plane)["normal"]);
    return Plane{scale.isConstant(scale.x(), 0) ? normal : normal.cwiseQuotient(scale).normalized()};
  }
  const Value* cylinder = owner.find("cylinder");
  if (scale.z() != scale.x() || (cylinder == nullptr && scale.y() != scale.x())) {
    owner["scale"].reject("would leave this shape no longer round",
                          "Scale its round axes alike, or give it as a mesh.");
  }
  const auto radius = [&](const Value& shape) { return scale.x() * shape["radius"].number; };
  if (cylinder != nullptr) return Cylinder{radius(*cylinder), scale.y() * (*cylinder)["length"].number};
  if (const Value* rod = owner.find("capsule"))
    return Capsule{radius(*rod), scale.y() * (*rod)["length"].number};
  return Sphere{radius(owner["sphere"])};
}

SolidSpec read_solid(const Value& solid, const SignalReader& signals) {
  return {read_body(solid), read_solid_shape(solid), read_refinement(solid.find("refine")),
          read_regions(solid, signals, read_solid_material), count_of(solid["order"])};
}

ClothSpec read_cloth(const Value& cloth, const SignalReader& signals) {
  ClothSpec spec{read_body(cloth)};
  if (const Value* grid = cloth.find("grid")) {
    const Value& size = (*grid)["size"];
    const Value& cells = (*grid)["cells"];
    if (const double count = 2 * cells.items[0].number * cells.items[1].number; count > max_triangles)
      cells.reject(fmt::format("makes {:.3g} triangles, and the limit is {}", count, max_triangles),
                   "Use fewer cells.");
    spec.shape = ClothSpec::Grid{{size.items[0].number, size.items[1].number},
                                 {count_of(cells.items[0]), count_of(cells.items[1])}};
  } else {
    spec.shape = std::filesystem::path(cloth["mesh"].text);
  }
  const Fabric* fabric = fabric_of(cloth["material"]);
  if (fabric == nullptr && cloth.find("thickness") == nullptr)
    cloth.reject("lacks 'thickness'", "Add it, in m.");
  spec.thickness = number_or(cloth, "thickness", fabric != nullptr ? fabric->thickness : 0);
  spec.regions = read_regions(cloth, signals, [&](const Value& material) {
    ClothSpec::Material read = read_cloth_material(material, spec);
    read.compression = number_or(material, "compression", least_modulus(material, spec));
    read.assumes_compression = material.find("compression") == nullptr && material.find("young") == nullptr;
    if (auto* shell = std::get_if<SheetMaterial>(&read.law))
      read_inelasticity(material, signals, *shell, spec);
    return read;
  });
  const auto has_springs = [](const auto& region) { return region.material.model == "springs"; };
  if (spec.regions.size() > 1 && std::ranges::any_of(spec.regions, has_springs))
    cloth["regions"].reject("cannot be mixed with springs, which span several triangles",
                            "Use the shell model.");
  read_adaptivity(cloth, signals, spec);
  return spec;
}

Obstacle read_obstacle(const Value& obstacle, const SignalReader& signals, ReadingLog& log) {
  const Vector3 centre = vector_of(obstacle["translate"]);
  Obstacle spec{.name = obstacle.key,
                .orientation = rotation_of(obstacle),
                .centre = centre,
                .motion = signals.motion(obstacle, centre)};
  if (obstacle.find("mesh") != nullptr) {
    spec.mesh = read_obstacle_mesh(obstacle, log);
    return spec;
  }
  if (const Value* sequence = obstacle.find("sequence"))
    sequence->reject("needs a mesh", "Give its first file as `mesh`.");
  spec.shape = read_shape(obstacle);
  return spec;
}

}  // namespace slipstick
