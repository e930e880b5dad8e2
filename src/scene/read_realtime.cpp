#include "src/scene/read_realtime.h"

#include <slipstick/errors.h>

#include "src/scene/device_id.h"
#include "src/scene/read_bodies.h"

namespace slipstick {
namespace {

void refuse_in_realtime(bool applies, const Value* value, const std::string& remedy) {
  if (applies && value != nullptr)
    value->reject("is beyond the real-time solver", remedy + ", or remove [realtime].");
}

void require_particles(const Value& root, const SceneSpec& scene) {
  for (const SolidSpec& solid : scene.solids)
    refuse_in_realtime(true, &root["solids"][solid.name], "Keep to cloth of springs");
  for (const RigidSpec& rigid : scene.rigids)
    refuse_in_realtime(true, &root["rigids"][rigid.name], "Make it an obstacle");
  for (const ClothSpec& spec : scene.cloths) {
    const Value& cloth = root["cloths"][spec.name];
    refuse_in_realtime(spec.regions.front().material.model != "springs", &cloth["material"]["model"],
                       "Use the springs model");
    refuse_in_realtime(true, cloth.find("strain_limits"), "Use realtime.tethers");
    refuse_in_realtime(spec.stiffness_damping > 0, &cloth["damping"]["stiffness"], "Use damping.mass");
  }
  for (const Obstacle& obstacle : scene.obstacles)
    refuse_in_realtime(true, root["obstacles"][obstacle.name].find("mesh"),
                       "Build it from planes, spheres, boxes, cylinders and capsules");
  for (const PinSpec& pin : scene.pins) {
    const Value& table = root["pins"][pin.name];
    refuse_in_realtime(std::ranges::count(pin.axes, Hold::tied) > 0, &table["free"], "Hold all three axes");
    refuse_in_realtime(pin.has_loose_axis(), &table["axes"], "Hold all three axes");
  }
  for (const LoadSpec& load : scene.loads)
    refuse_in_realtime(true, root["loads"][load.name].find("pressure"), "Give a force");
}

}  // namespace

void refuse_realtime(const SceneSpec& scene, const std::string& work) {
  if (scene.realtime)
    throw InputError(scene.source, work + " is beyond the real-time solver", "Remove [realtime].");
}

std::optional<RealtimeSpec> read_realtime(const Value& root, const SceneSpec& scene) {
  const Value* table = root.find("realtime");
  if (table == nullptr) return std::nullopt;
  require_particles(root, scene);
  const Value& contact = root["contact"];
  const std::string& method = scene.contact.solver.method.name;
  refuse_in_realtime(scene.time.integrator != Integrator::backward_euler, &root["time"]["integrator"],
                     "Leave it out");
  refuse_in_realtime(scene.time.substeps != 1, &root["time"]["substeps"],
                     "Its substeps are realtime.iterations");
  refuse_in_realtime(true, contact.find("interference"), "Leave it out");
  refuse_in_realtime(method != contact_methods().front().name && method != "newton" && method != "geometric",
                     &contact["method"], "It has the geometric method's friction. Leave it out");
  refuse_in_realtime(scene.contact.releases_pinched, &contact["pinch"], "Leave it out");
  refuse_in_realtime(!scene.contact.friction.is_coulomb(), &contact["friction"], "Give it a constant");
  for (std::size_t p = 0; p < scene.contact.pairs.size(); ++p) {
    refuse_in_realtime(!scene.contact.pairs[p].friction.is_coulomb(),
                       contact["pairs"].items[p].find("friction"), "Give it a constant");
    refuse_in_realtime(scene.contact.pairs[p].obstacle == nobody, &contact["pairs"].items[p],
                       "Pair cloth with obstacles only");
  }
  const Value& device = (*table)["device"];
  const std::optional<DeviceId> id = DeviceId::parse(device.text);
  if (device.text != "cpu" && !(id && (id->kind == "opencl" || id->kind == "cuda")))
    device.reject("cannot be '" + device.text + "'", suggest(device.text, {"cpu", "opencl", "cuda"}) +
                                                         " A number may follow, as in \"opencl:0\".");
  RealtimeSpec spec{count_of((*table)["iterations"]), device.text};
  if (const Value* tethers = table->find("tethers")) spec.tethers = tethers->number;
  const Value& geometric = contact["geometric"];
  const std::string& mode = geometric["mode"].text;
  if (mode != "coulomb") spec.slip = mode == "sliding" ? geometric["slip"].number : mode == "static" ? 0 : 1;
  return spec;
}

}  // namespace slipstick
