// The keys of bodies and obstacles.

#include "src/scene/body_keys.h"

#include <fmt/format.h>
#include <slipstick/material.h>

#include <algorithm>

#include "fem/cloth/fabrics.h"
#include "geometry/mesh/mesh.h"
#include "src/scene/declare.h"
#include "src/scene/keyframes.h"
#include "src/scene/model_keys.h"

namespace slipstick::keys {
namespace {

std::vector<Key> with_placement(std::vector<Key> keys) {
  const auto after_shapes = std::ranges::find(keys, false, &Key::alternative);
  keys.insert(after_shapes, {number("scale", "Applied first, about the origin, along x, y and z.")
                                 .list_of(3)
                                 .or_one()
                                 .within(positive)
                                 .or_else("1"),
                             table("rotate", "Applied second, about the origin.")
                                 .or_else("{}")
                                 .holding({number("axis", "Right-handed.").list_of(3).or_else("[0, 0, 1]"),
                                           number("degrees", "").or_else("0")}),
                             number("translate", "Applied last.").list_of(3).in("m").or_else("[0, 0, 0]")});
  return keys;
}

Key velocity() { return number("velocity", "At t = 0.").list_of(3).in("m/s").or_else("[0, 0, 0]"); }

Key angular_velocity() {
  return number("angular_velocity", "At t = 0, about the centre of mass.")
      .list_of(3)
      .in("rad/s")
      .or_else("[0, 0, 0]");
}

Key mass_damping() {
  return number("mass", "α. Like air, it slows rigid motion too.")
      .in("1/s")
      .within(not_negative)
      .or_else("0");
}

/// The bounded shapes, followed by these keys.
std::vector<Key> with_shapes(const std::vector<Key>& others) {
  std::vector<Key> keys{
      table("sphere", "Centred.").as_alternative().holding({length("radius")}),
      table("box", "Centred.").as_alternative().holding({length("size").list_of(3)}),
      table("cylinder", "Centred, along y.").as_alternative().holding({length("radius"), length("length")}),
      table("capsule", "Centred, along y.")
          .as_alternative()
          .holding({length("radius"), length("length", "Between the centres of the caps.")})};
  keys.insert(keys.end(), others.begin(), others.end());
  return keys;
}

Key damping() {
  return table("damping", "Rayleigh's, D = α M + β K.")
      .or_else("{}")
      .holding(
          {mass_damping(), number("stiffness", "β. It acts on the strain rate, so rigid motion is undamped.")
                               .in("s")
                               .within(not_negative)
                               .or_else("0")});
}

Key material() {
  std::vector<std::string> models;
  std::vector<Key> constants{
      number("young", "Young's modulus, for a model without constants of its own.").in("Pa").within(positive),
      number("poisson", "Poisson's ratio.").within({-1, 0.5, true})};
  for (const MaterialModel& model : material_models()) {
    models.push_back(model.name);
    for (const ModelParameter& parameter : model.parameters)
      declare_parameter(model.name, parameter, constants);
  }
  constants.insert(constants.begin(), text("model", "").from(models).or_else(in_quotes(models.front())));
  constants.insert(
      constants.end(),
      {number("density", "").in("kg/m³").within(positive).needed(),
       text("volume",
            "`nodal` averages the pressure at nodes, so that nearly incompressible linear elements do not "
            "lock. Quadratic ones need neither.")
           .from({"element", "nodal"})
           .or_else(in_quotes("element")),
       table("prony",
             "[Shear relaxation](solids.md#viscoelasticity). The constants above are the instantaneous ones.")
           .list_of(Key::any_length)
           .holding({number("g", "The part of the shear stress that decays.").within({0, 1}).needed(),
                     number("tau", "Its relaxation time.").in("s").within(positive).needed()})});
  return table("material", "").needed().holding(constants);
}

Key cloth_material() {
  std::vector<std::string> names(fabrics.size());
  std::ranges::transform(fabrics, names.begin(),
                         [](const Fabric& fabric) { return std::string(fabric.name); });
  return table("material",
               "A shell takes a `fabric`, or `young` and `poisson`, or `warp`, `weft` and `shear`.")
      .needed()
      .holding(
          {text("model", "").from({"shell", "springs"}).or_else(in_quotes("shell")),
           text("fabric", "A measured shell. `density` and `bending` may replace its own.").from(names),
           number("density", "").in("kg/m³").within(positive),
           number("young", "Young's modulus of an isotropic shell.").in("Pa").within(positive),
           number("poisson", "Poisson's ratio. In a weave, that of a pull along the warp; by default 0.")
               .within({-1, 1, true}),
           number("warp", "Young's modulus of a weave along its warp.").in("Pa").within(positive),
           number("weft", "Young's modulus across the warp.").in("Pa").within(positive),
           number("shear", "A weave's shear modulus, or the stiffness of a diagonal spring.")
               .in("Pa or N/m")
               .within(not_negative),
           number("warp_direction",
                  "Before placement; by default x. Each triangle takes the nearest direction in its plane.")
               .list_of(3),
           number("bending",
                  "A shell's bending stiffness, along the warp in a weave. By default E h³ / 12 (1 − ν²).")
               .in("N·m")
               .within(not_negative),
           number("compression",
                  "Young's modulus through the thickness, [between obstacles](cloth.md#compression). By "
                  "default the least in the plane.")
               .in("Pa")
               .within(positive),
           number("yield_curvature", "A shell that is bent further keeps the excess.")
               .in("1/m")
               .within(positive),
           Declare(Type::field, "strength",
                   "The tension past which a shell tears, by the place at the start.")
               .in("Pa")
               .within(positive),
           number("structural", "Of a spring along an edge.").in("N/m").within(positive),
           number("bend", "Of a spring over two edges.").in("N/m").within(not_negative)});
}

Key camera() {
  return table("camera", "Coarsens what is far away or out of sight.")
      .holding({signal("position", "").list_of(3).in("m").needed(),
                signal("target", "The point that it looks at.").list_of(3).in("m").needed(),
                number("field_of_view", "The full angle of the cone that it sees.")
                    .in("degrees")
                    .within({0, 360, true})
                    .or_else("60"),
                number("finest_angle", "No edge that looks smaller is split.")
                    .in("degrees")
                    .within({0, 90})
                    .or_else("0.5"),
                number("unseen", "Out of sight, edges are this many times as long.")
                    .within(at_least_one)
                    .or_else("4")});
}

Key remesh() {
  return table("remesh", "Fits the triangles to the motion; see [adaptive cloth](adaptive.md).")
      .holding(
          {length("size", "No edge below the first is split, and all above the second are.").list_of(2),
           number("max_angle", "Between the normals at an edge's ends.")
               .in("degrees")
               .within({0, 90, true})
               .or_else("17"),
           number("max_velocity_difference", "Between an edge's ends.")
               .in("m/s")
               .within(positive)
               .or_else("0.5"),
           number("max_compression",
                  "The height of the wrinkles that compression is expected to make. A large one turns "
                  "that prediction off.")
               .in("m")
               .within(positive)
               .or_else("0.005"),
           number("min_aspect", "Of the shortest to the longest edges wanted at one place. 1 is isotropic.")
               .within({0.02, 1})
               .or_else("0.2"),
           number("interval", "Between remeshings; rounded to whole steps.")
               .in("s")
               .within(not_negative)
               .or_else("0.04"),
           count("max_faces", "Refinement stops here, with a warning.")
               .within({2, max_triangles})
               .or_else("100000"),
           Declare(Type::flag, "project", "Whether the new mesh is moved so that accelerations do not jump.")
               .or_else("true"),
           camera()});
}

Key subdivide() {
  return count("subdivide", "How many times to halve every edge of its mesh. The surface keeps its shape.")
      .within({0, 8})
      .or_else("0");
}

Key weld() {
  return Declare(
      Type::flag, "weld",
      "Whether coincident vertices in a mesh file are joined. By default they are, unless they may be "
      "the two sides of a contact.");
}

Key regions(Key material) {
  material.help = "With the keys of the body's.";
  material.is_described_elsewhere = true;
  return named("regions", "Under a name each: elements with a material of their own.")
      .holding({Declare(Type::condition, "where", "Selects elements by their placed centres."),
                group("Selects by a name in the mesh file, in place of `where` or with it."), material});
}

}  // namespace

Key motion() {
  return table("motion", "An offset from the placed pose, zero at t = 0. It turns first and then translates.")
      .holding(
          {signal("translate", "").list_of(3).in("m").or_else("[0, 0, 0]"),
           table("rotate", "")
               .holding({number("axis", "Right-handed.").list_of(3).needed(), signal("degrees", "").needed(),
                         number("pivot", "By default the placed centre. Torques are taken about it.")
                             .list_of(3)
                             .in("m")}),
           table("keyframes",
                 "Offsets at rising times, in place of `translate` and `rotate`. The last one stays.")
               .list_of(Key::any_length)
               .or_file(keyframes_from_csv)
               .holding(
                   {number("time", "").in("s").within(not_negative).needed(),
                    number("translate", "").list_of(3).in("m").or_else("[0, 0, 0]"),
                    number("velocity", "Of the translation there, under `hermite`.").list_of(3).in("m/s"),
                    table("rotate",
                          "The axis times the angle is interpolated, so it may exceed a whole turn.")
                        .holding({number("axis", "Right-handed.").list_of(3).needed(),
                                  number("degrees", "").needed()})}),
           text("interpolation",
                "Between keyframes; by default `linear`. `smooth` comes to rest at each. `hermite` is a "
                "cubic spline with their `velocity`, or else the slope between their neighbours, and zero at "
                "the ends.")
               .from({"linear", "smooth", "hermite"}),
           number("pivot", "For keyframes, as `rotate.pivot`.").list_of(3).in("m")});
}

Key settle() {
  return number("settle", "It waits this long before its motion starts, whose `t` counts from then.")
      .in("s")
      .within(not_negative)
      .or_else("0");
}

Key solids() {
  return named("solids", "A deformable body of tetrahedra.")
      .holding(with_placement(
          {table("box", "Centred.")
               .as_alternative()
               .holding({length("size").list_of(3),
                         count("cells", "Six tetrahedra each. Even counts give a symmetric mesh.")
                             .list_of(3)
                             .within(at_least_one)
                             .or_else("[4, 4, 4]")}),
           table("sphere", "Centred. Its vertices lie on the sphere, so its volume is a little less.")
               .as_alternative()
               .holding(
                   {length("radius"), count("cells", "Across the diameter; even.").within({2}).or_else("8")}),
           table("hemisphere", "The half of that sphere below y = 0.")
               .as_alternative()
               .holding(
                   {length("radius"), count("cells", "Across the diameter; even.").within({2}).or_else("8")}),
           table("cylinder", "Centred, along y.")
               .as_alternative()
               .holding({length("radius"), length("length"),
                         count("cells", "Across the diameter (even), and along the length.")
                             .list_of(2)
                             .within(at_least_one)
                             .or_else("[6, 6]")}),
           Declare(Type::file, "mesh", "A [mesh file](meshes.md) of tetrahedra, or a closed surface to fill.")
               .as_alternative(),
           number("mesh_size",
                  "The edge length to [fill a surface](meshes.md#filling-a-surface) with, after scaling. "
                  "Without it the surface keeps its own triangles.")
               .in("m")
               .within(positive),
           Declare(Type::flag, "keep_surface",
                   "Never remeshes the surface to fill. Its own triangles then set the size too.")
               .or_else("false"),
           Declare(
               Type::flag, "repair",
               "[Mends](meshes.md#repairs-and-refusals) small holes and self-intersections in the mesh file.")
               .or_else("false"),
           table("refine", "Splits elements towards a region. Round shapes get rounder there.")
               .holding(
                   {number("at", "The region's centre, as placed.").list_of(3).in("m").needed(),
                    number("radius", "Of the sphere that is refined.")
                        .in("m")
                        .within(not_negative)
                        .or_else("0"),
                    length("size", "The longest edge in the region."),
                    number("growth", "Outside, edges may be longer by this times their distance from it.")
                        .within({0.05, 2})
                        .or_else("0.5")}),
           count("order", "Of its elements. [Quadratic ones](solids.md#quadratic-elements) have ten nodes.")
               .within({1, 2})
               .or_else("1"),
           subdivide(), weld(), velocity(), angular_velocity(), material(), regions(material()), damping()}));
}

Key cloths() {
  return named("cloths",
               "A sheet of triangles. Its mid-surface keeps half its thickness from other surfaces.")
      .holding(with_placement(
          {table("grid", "Centred, in the xz plane.")
               .as_alternative()
               .holding({length("size").list_of(2), count("cells", "Two triangles each.")
                                                        .list_of(2)
                                                        .within(at_least_one)
                                                        .or_else("[16, 16]")}),
           Declare(Type::file, "mesh",
                   "The surface in a mesh file. Without `panels` it is also the shape at rest.")
               .as_alternative(),
           table("panels",
                 "The shape at rest is the sewing pattern in the texture coordinates of an OBJ file.")
               .holding({number("scale",
                                "The length of one unit of texture, before the cloth's `scale`. By default "
                                "the areas match.")
                             .in("m")
                             .within(positive)}),
           number("thickness",
                  "For mass, stiffness and contact; `scale` leaves it alone. With a `fabric` it is optional, "
                  "and for contact only.")
               .in("m")
               .within(positive),
           subdivide(), weld(), velocity(), angular_velocity(), cloth_material(), regions(cloth_material()),
           damping(),
           number("strain_limits",
                  "The least and the greatest stretch in any direction, as in `[0.95, 1.05]`.")
               .list_of(2)
               .within(not_negative),
           remesh()}));
}

Key rigids() {
  Key path = motion();
  path.help =
      "For the axes that are not free, with the keys of an obstacle's. Its pivot is by default the centre of "
      "mass.";
  path.is_described_elsewhere = true;
  return named("rigids", "A [rigid body](rigid.md) of uniform density.")
      .holding(with_placement(with_shapes(
          {Declare(Type::file, "mesh", "The closed surface in a mesh file.").as_alternative(),
           number("density", "It needs this or `mass`.").in("kg/m³").within(positive),
           number("mass", "").in("kg").within(positive), velocity(), angular_velocity(),
           text("free", "The world's axes along and about which forces move it. The others follow `motion`.")
               .list_of(Key::any_length)
               .from({"x", "y", "z", "rx", "ry", "rz"})
               .or_else(R"(["x", "y", "z", "rx", "ry", "rz"])"),
           signal("force", "At the centre of mass, along the free axes.")
               .list_of(3)
               .in("N")
               .or_else("[0, 0, 0]"),
           signal("torque", "About the free axes.").list_of(3).in("N·m").or_else("[0, 0, 0]"), path, settle(),
           table("damping", "D = α M.").or_else("{}").holding({mass_damping()})})));
}

Key obstacles() {
  std::vector<Key> keys = with_shapes(
      {Declare(Type::file, "mesh",
               "The surface in a mesh file. A closed one is solid, and an open one has two sides. "
               "An OBJ file without faces gives [segments and points](contact.md#mesh-obstacles).")
           .as_alternative(),
       table("sequence", "Deforms the `mesh` through the files that continue the number in its name.")
           .holding({number("fps", "Files for each second.").within(positive).needed()}),
       motion(), settle()});
  keys.insert(keys.begin(), table("plane", "Through the origin, and solid behind.")
                                .as_alternative()
                                .holding({number("normal", "Points out.").list_of(3).or_else("[0, 1, 0]")}));
  return named("obstacles", "A shape or a mesh, fixed or on a prescribed path.")
      .holding(with_placement(keys));
}

}  // namespace slipstick::keys
