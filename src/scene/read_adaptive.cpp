#include "src/scene/read_adaptive.h"

#include <fmt/format.h>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

std::function<Viewpoint(double)> read_camera(const Value& camera, const SignalReader& signals) {
  auto at = [position = signals.vector(camera["position"]), target = signals.vector(camera["target"]),
             half_angle = degree * camera["field_of_view"].number / 2,
             finest_angle = degree * camera["finest_angle"].number,
             unseen = camera["unseen"].number](double time) {
    return Viewpoint{position(time), target(time), half_angle, finest_angle, unseen};
  };
  if (at(0).position == at(0).target)
    camera["target"].reject("is where the camera stands", "Give a point in front of it.");
  return at;
}

ClothSpec::Remeshing read_remeshing(const Value& remesh, const SignalReader& signals) {
  const Value& size = remesh["size"];
  const auto [finest, coarsest] = std::pair(size.items[0].number, size.items[1].number);
  if (finest > coarsest)
    size.reject(fmt::format("has its minimum {} above its maximum {}", finest, coarsest),
                "Give the shorter length first.");
  const Value* camera = remesh.find("camera");
  return {{finest, coarsest, degree * remesh["max_angle"].number, remesh["max_velocity_difference"].number,
           remesh["max_compression"].number, remesh["min_aspect"].number},
          camera != nullptr ? read_camera(*camera, signals) : nullptr,
          signals.steps_in(remesh["interval"].number),
          count_of(remesh["max_faces"]),
          remesh["project"].flag};
}

Vector2 read_strain_limits(const Value& limits) {
  Vector2 stretches(limits.items[0].number, limits.items[1].number);
  if (stretches[0] > 1 || stretches[1] < 1) {
    limits.reject(fmt::format("is [{}, {}], which leaves out the shape at rest", stretches[0], stretches[1]),
                  "Give ratios of lengths on both sides of 1, such as [0.95, 1.05].");
  }
  return stretches;
}

}  // namespace

void read_inelasticity(const Value& material, const SignalReader& signals, SheetMaterial& shell,
                       ClothSpec& cloth) {
  if (const Value* yield = material.find("yield_curvature")) {
    if (shell.bending.isZero(0))
      yield->reject("has no effect where `bending` is 0", "Remove one of the two.");
    shell.yield_curvature = yield->number;
    cloth.yields = true;
  }
  if (const Value* strength = material.find("strength")) {
    shell.strength = signals.positive_field(*strength);
    cloth.tears = true;
  }
}

void read_adaptivity(const Value& cloth, const SignalReader& signals, ClothSpec& spec) {
  for (const char* key : {"remesh", "panels"}) {
    if (cloth.find(key) != nullptr && spec.regions.front().material.model == "springs")
      cloth[key].reject("cannot be used with springs, whose stiffness belongs to their mesh",
                        "Use the shell model.");
  }
  if (const Value* remesh = cloth.find("remesh")) spec.remeshing = read_remeshing(*remesh, signals);
  if (const Value* limits = cloth.find("strain_limits")) spec.strain_limits = read_strain_limits(*limits);
  const Value* panels = cloth.find("panels");
  if (panels == nullptr) return;
  if (cloth.find("mesh") == nullptr) panels->reject("applies only to a mesh file", "Remove it.");
  std::vector<const Value*> owners{&cloth};
  if (const Value* regions = cloth.find("regions")) {
    for (const Value& region : regions->items) owners.push_back(&region);
  }
  for (const Value* owner : owners) {
    if (const Value* warp = (*owner)["material"].find("warp_direction"))
      warp->reject("does not apply to panels, whose warp runs along u",
                   "Remove it, and turn the panels in the texture.");
  }
  if (!spec.stretch.isOnes(0))
    cloth["scale"].reject("differs by axis, which the flat panels cannot follow", "Use one number.");
  spec.panels = ClothSpec::Panels{};
  if (const Value* scale = panels->find("scale")) spec.panels->scale = spec.scale * scale->number;
}

}  // namespace slipstick
