#pragma once

#include <algorithm>

#include "src/scene/scene_spec.h"

namespace slipstick {

/// The physics of a scene and the settings of its solver. It stays constant through a run, and knows nothing
/// of output, measures or losses. Meshes can change, so they belong to the State.
///
/// Its functions share evaluators with the scene, so each thread needs a scene and a model of its own.
struct Model {
  explicit Model(const SceneSpec& scene)
      : source(scene.source),
        gravity(scene.gravity),
        wind(scene.wind),
        time(scene.time),
        contact(scene.contact),
        realtime(scene.realtime),
        solids(scene.solids),
        rigids(scene.rigids),
        cloths(scene.cloths),
        obstacles(scene.obstacles),
        pins(scene.pins),
        loads(scene.loads),
        probes(scene.probes) {}

  std::string source;  ///< What messages call the scene.
  VectorSignal gravity;
  std::optional<WindSpec> wind;
  TimeSpec time;
  ContactSpec contact;
  std::optional<RealtimeSpec> realtime;
  std::vector<SolidSpec> solids;
  std::vector<RigidSpec> rigids;
  std::vector<ClothSpec> cloths;
  std::vector<Obstacle> obstacles;
  std::vector<PinSpec> pins;
  std::vector<LoadSpec> loads;
  std::vector<ProbeSpec> probes;

  /// Bodies are numbered with the solids first, then the rigid bodies, and then the cloths.
  std::size_t first_cloth() const { return solids.size() + rigids.size(); }
  std::size_t body_count() const { return first_cloth() + cloths.size(); }
  const BodySpec& body(std::size_t number) const {
    if (number < solids.size()) return solids[number];
    if (number < first_cloth()) return rigids[number - solids.size()];
    return cloths[number - first_cloth()];
  }

  /// The body's table in the scene, such as "solids.NAME".
  std::string body_key(std::size_t number) const {
    return (number < solids.size()   ? "solids."
            : number < first_cloth() ? "rigids."
                                     : "cloths.") +
           body(number).name;
  }

  /// Whether some obstacle, pin or rigid body follows a motion.
  bool is_driven() const {
    const auto moves = [](const auto& thing) { return thing.moves(); };
    return std::ranges::any_of(obstacles, moves) || std::ranges::any_of(pins, moves, &PinSpec::motion) ||
           std::ranges::any_of(rigids, moves, &RigidSpec::motion);
  }

  std::string method_name() const { return realtime ? "realtime" : contact.solver.method.name; }
};

}  // namespace slipstick
