#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/run/running_scene.h"

namespace slipstick::cli {
namespace {

/// `kind` and `size` are for the first line, and `cells` names its elements.
template <class Spec>
void describe_body(const Body& body, const Spec& spec, const char* kind, const std::string& size,
                   const char* cells, Json& json, std::string& text) {
  const std::string& model = spec.regions.front().material.model;
  const double worst = body.worst_quality();
  const Vector3 low = body.vertices.rowwise().minCoeff();
  const Vector3 high = body.vertices.rowwise().maxCoeff();
  json = {{"vertices", body.node_count},
          {"elements", body.element_count()},
          {"mass", body.mass},
          {"volume", body.volume},
          {"element_size", body.element_size},
          {"worst_quality", worst},
          {"model", model},
          {"centre", json_of(body.centre)},
          {"low", json_of(low)},
          {"high", json_of(high)}};
  text += fmt::format("{} {}: {}, {:.6g} kg, {}\n", kind, body.name, model, body.mass, size);
  text += fmt::format("  {} vertices, {} {} of about {:.3g} m; worst quality {:.2g} (1 is regular)\n",
                      body.node_count, body.element_count(), cells, body.element_size, worst);
  text += fmt::format("  from {} to {}, centre of mass {}\n", describe(low), describe(high),
                      describe(body.centre));
  for (int r = 1; r < std::ssize(spec.regions); ++r) {
    const auto& region = spec.regions[r];
    const auto elements = std::ranges::count(body.regions, r);
    json["regions"][region.name] = {{"elements", elements}, {"model", region.material.model}};
    text += fmt::format("  region {}: {}, {} elements\n", region.name, region.material.model, elements);
  }
}

void describe_cloth(const ClothBody& cloth, Json& json, std::string& text) {
  const double area = cloth.volume / cloth.thickness;
  describe_body(cloth, cloth.spec, "cloth", fmt::format("{:.6g} m^2, {:.3g} m thick", area, cloth.thickness),
                "triangles", json, text);
  json["area"] = area;
  json["thickness"] = cloth.thickness;
  if (!cloth.labels) return;
  json["panels"] = cloth.labels->regions.size();
  text += fmt::format("  {} flat panels, whose outlines every mesh keeps\n", cloth.labels->regions.size());
}

void describe_rigid(const RigidBody& body, Json& json, std::string& text) {
  const Matrix3 inertia = body.mass * body.frame.placed.inertia;
  json = {{"mass", body.mass},
          {"volume", body.volume},
          {"centre", json_of(body.centre)},
          {"inertia", {json_of(inertia.col(0)), json_of(inertia.col(1)), json_of(inertia.col(2))}}};
  text += fmt::format("rigid body {}: {:.6g} kg, {:.6g} m^3\n", body.name, body.mass, body.volume);
  text += fmt::format("  centre of mass {}, moments of inertia about x, y and z {} kg m^2\n",
                      describe(body.centre), describe(inertia.diagonal()));
}

Exit check_scene(const Arguments& arguments) {
  const RunningScene running(load_scene(arguments.operand, arguments.all("set")));
  const Model& model = running.model();
  const Discretisation& mesh = running.mesh();
  const Notes& warnings = running.scene_warnings();
  std::ranges::for_each(warnings, print_warning);

  Json json{
      {"status", "ok"}, {"steps", model.time.steps}, {"method", model.method_name()}, {"warnings", warnings}};
  std::string text = fmt::format("{} is valid: {} steps of {:g} s, contact by {}\n", model.source,
                                 model.time.steps, model.time.step, model.method_name());
  for (std::size_t b = 0; b < model.solids.size(); ++b) {
    const Body& body = mesh.bodies[b];
    describe_body(body, model.solids[b], "solid", fmt::format("{:.6g} m^3", body.volume), "tetrahedra",
                  json["bodies"][body.name], text);
  }
  for (const RigidBody* rigid : mesh.rigids) describe_rigid(*rigid, json["bodies"][rigid->name], text);
  for (const ClothBody* cloth : mesh.cloths) describe_cloth(*cloth, json["bodies"][cloth->name], text);
  for (const Obstacle& obstacle : model.obstacles) {
    json["obstacles"][obstacle.name] = {{"moves", obstacle.moves()}};
    text += fmt::format("obstacle {}: {}\n", obstacle.name, obstacle.moves() ? "moving" : "fixed");
    if (!obstacle.mesh) continue;
    const ObstacleMesh& surface = *obstacle.mesh;
    // Segments and points are stored as triangles that repeat a vertex.
    const auto points =
        std::ranges::count_if(surface.triangles, [](const Triangle& t) { return t[0] == t[1]; });
    const auto triangles =
        std::ranges::count_if(surface.triangles, [](const Triangle& t) { return t[1] != t[2]; });
    const auto segments = std::ssize(surface.triangles) - triangles - points;
    json["obstacles"][obstacle.name].update({{"triangles", triangles},
                                             {"segments", segments},
                                             {"points", points},
                                             {"closed", surface.is_closed},
                                             {"frames", surface.frames.size()}});
    const std::string cells =
        triangles > 0 ? fmt::format("{} triangles, {}", triangles, surface.is_closed ? "closed" : "open")
                      : fmt::format("{} segments and {} points", segments, points);
    text += fmt::format("  {}; frames: {}\n", cells, surface.frames.size());
  }
  const auto describe_selection = [&](const std::string& kind, const std::string& name,
                                      const NodeMean& nodes) {
    const Vector3 centre = nodes.of(mesh.rest);
    json[kind + "s"][name] = {{"vertices", nodes.nodes.size()}, {"centre", json_of(centre)}};
    text += fmt::format("{} {}: {} vertices about {}\n", kind, name, nodes.nodes.size(), describe(centre));
  };
  for (std::size_t i = 0; i < mesh.pins.size(); ++i)
    describe_selection("pin", model.pins[i].name, mesh.pins[i].vertices);
  for (std::size_t i = 0; i < mesh.loads.size(); ++i)
    describe_selection("load", model.loads[i].name, mesh.loads[i].shares);
  for (std::size_t i = 0; i < mesh.probes.size(); ++i)
    describe_selection("probe", model.probes[i].name, mesh.probes[i]);
  print_result(arguments, json, text);
  return Exit::done;
}

}  // namespace

Command check_command() {
  return {
      "check", "SCENE", "Validates a scene and describes its bodies, without simulating.", {}, check_scene};
}

}  // namespace slipstick::cli
