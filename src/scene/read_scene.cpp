// From a resolved value tree to a Scene, with the checks that span several keys.

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>

#include "src/scene/names.h"
#include "src/scene/read_bodies.h"
#include "src/scene/read_contact.h"
#include "src/scene/read_realtime.h"
#include "src/scene/read_results.h"
#include "src/scene/read_rigid.h"
#include "src/scene/read_selections.h"
#include "src/scene/resolve.h"
#include "src/scene/scene_spec.h"
#include "src/scene/signals.h"
#include "src/scene/stored_scene.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

constexpr double max_steps = 1e8;

TimeSpec read_time(const Value& time, const Key& declaration, const ContactMethodEntry& method) {
  const double step = time["step"].number;
  // The allowance keeps 0.07 / 0.01 from becoming 8 steps.
  const double steps = std::ceil(time["duration"].number / step * (1 - 1e-12));
  if (steps > max_steps) {
    time["step"].reject(fmt::format("makes {:.10g} steps, and the limit is {:.10g}", steps, max_steps),
                        "Lengthen time.step or shorten time.duration.");
  }
  const int integrator = position_of(time["integrator"].text, declaration.child("integrator")->choices);
  const Value* halving = time.find("halving");
  const Value& substeps = time["substeps"];
  const bool halves =
      halving != nullptr ? halving->flag : method.retries_in_halves || substeps.text == "auto";
  return {step,
          static_cast<long>(steps),
          static_cast<Integrator>(integrator),
          halves ? count_of(time["max_halvings"]) : 0,
          substeps.text == "auto" ? std::nullopt : std::optional(count_of(substeps)),
          time["tolerance"].number};
}

/// Statics has no rates, and so no damping and no velocities at the start.
void remove_rates(const Value& root, SceneSpec& scene) {
  const ContactMethodEntry& method = scene.contact.solver.method;
  if (!method.refusal_of_statics.empty()) {
    root["time"]["integrator"].reject(
        fmt::format("is static, but the {} method {}", method.name, method.refusal_of_statics),
        "Use another contact.method.");
  }
  const auto bring_to_rest = [&](BodySpec& body) {
    if (!body.velocity.isZero(0) || !body.angular_velocity.isZero(0))
      scene.log.notes.push_back(fmt::format("statics ignores the initial velocity of '{}'", body.name));
    body.velocity = body.angular_velocity = Vector3::Zero();
    body.mass_damping = body.stiffness_damping = 0;
  };
  std::ranges::for_each(scene.solids, bring_to_rest);
  std::ranges::for_each(scene.rigids, bring_to_rest);
  std::ranges::for_each(scene.cloths, bring_to_rest);
}

VectorSignal read_gravity(const Value& world, const SignalReader& signals) {
  return [gravity = signals.vector(world["gravity"]), ramp = world["gravity_ramp"].number](double time) {
    const double s = time < ramp ? time / ramp : 1;
    return Vector3(s * s * (3 - 2 * s) * gravity(time));
  };
}

std::optional<WindSpec> read_wind(const Value& root, const SignalReader& signals) {
  const Value* wind = root["world"].find("wind");
  if (wind == nullptr) return std::nullopt;
  if (entries(root, "cloths").empty())
    wind->reject("acts on cloth only, and there is none", "Remove it, or push the solid with a load.");
  return WindSpec{signals.vector((*wind)["velocity"]),
                  (*wind)["density"].number * (*wind)["drag"].number / 2};
}

/// Sets the defaults that depend on other keys.
void adjust_defaults(const Value& root, Key& schema) {
  Key& contact = *std::ranges::find(schema.children, "contact", &Key::name);
  const auto default_of = [&](const char* name) -> std::string& {
    return std::ranges::find(contact.children, name, &Key::name)->fallback;
  };
  // Cloth has many contacts, and its wrinkles do not repay eight digits.
  if (!entries(root, "cloths").empty()) default_of("tolerance") = "1e-4";
  // In format 1, `fallback = false` alone was the way to ask for Newton's method and nothing else.
  const Value* fallback = root.find_path({"contact", "newton", "fallback"});
  if (fallback != nullptr && !fallback->flag) default_of("method") = "\"newton\"";
}

/// For a stored scene whose folder has moved away from its files.
void follow_stored_files(Value& root) {
  const Value* stored_in = root.find(stored_in_key);
  if (stored_in == nullptr || stored_in->kind != Value::Kind::text) return;
  const std::filesystem::path home = stored_in->text;
  std::erase_if(root.items, [](const Value& item) { return item.key == stored_in_key; });
  for_each_file(root, [&](Value& file) {
    std::error_code error;
    const std::filesystem::path former = (home / file.text).lexically_normal();
    if (!exists(file.folder / file.text, error) && exists(former, error)) file.text = former.string();
  });
}

}  // namespace

ContactSpec parse_contact(const std::string& source, const std::vector<std::string>& overrides) {
  Key schema = scene_schema();
  std::erase_if(schema.children, [](const Key& key) { return key.name != "contact"; });
  Value root = parse_toml("", source, {});
  for (const std::string& assignment : overrides) apply_override(assignment, schema, root);
  adjust_defaults(root, schema);
  const Parameters parameters = resolve(schema, root);
  return read_contact(root, parameters);
}

std::vector<CurveSpec> SceneText::parse_curves(const std::vector<std::string>& overrides) const try {
  Key schema = scene_schema();
  Value root = parse_toml(text, source, folder);
  for (const std::string& assignment : overrides) apply_override(assignment, schema, root);
  const auto is_other = [](const std::string& name) { return name != "parameters" && name != "curves"; };
  std::erase_if(schema.children, [&](const Key& key) { return is_other(key.name); });
  std::erase_if(root.items, [&](const Value& value) { return is_other(value.key); });
  return read_curves(root, resolve(schema, root));
} catch (const InputError&) {
  return {};
}

SceneSpec parse_scene(std::string_view text, const std::string& source, const std::filesystem::path& folder,
                      const std::vector<std::string>& overrides) {
  Key schema = scene_schema();
  Value root = parse_toml(text, source, folder);
  for (const std::string& assignment : overrides) apply_override(assignment, schema, root);
  adjust_defaults(root, schema);
  follow_stored_files(root);
  const Parameters parameters = resolve(schema, root);
  if (body_names(root).empty()) {
    root.reject("has no solid, cloth or rigid body",
                "Add a [solids.NAME], [cloths.NAME] or [rigids.NAME] table. `slipstick examples incline` "
                "prints a scene to start from.");
  }
  require_unique_names(root);

  SceneSpec scene{
      .name = std::filesystem::path(source).stem().string(),
      .source = source,
      .parameters = parameters,
      .time = read_time(root["time"], *schema.child("time"), contact_method(root["contact"]["method"].text)),
      .contact = read_contact(root, parameters),
      .outcome = {root["outcome"]["tilt"].number, root["outcome"]["slip"].number},
      .output = read_output(root["output"]),
      .resolved = write_toml(root)};
  const SignalReader signals(parameters, scene.time);
  scene.gravity = read_gravity(root["world"], signals);
  for (const Value& entry : entries(root, "solids")) scene.solids.push_back(read_solid(entry, signals));
  for (const Value& entry : entries(root, "rigids")) {
    const ContactMethodEntry& method = scene.contact.solver.method;
    if (!method.refusal_of_rigid_bodies.empty()) {
      entry.reject(fmt::format("is rigid, but the {} method {}", method.name, method.refusal_of_rigid_bodies),
                   "Use another contact.method, or make it a stiff solid.");
    }
    scene.rigids.push_back(read_rigid(entry, signals, scene.log));
  }
  for (const Value& entry : entries(root, "cloths")) scene.cloths.push_back(read_cloth(entry, signals));
  for (const Value& entry : entries(root, "cloths")) {
    if (entry.find("strain_limits") != nullptr && scene.contact.solver.method.max_iterations == 1 &&
        root.find("realtime") == nullptr)
      entry["strain_limits"].reject(
          "cannot be kept by the one linear solve of " + scene.contact.solver.method.name,
          "Use another contact.method.");
  }
  scene.wind = read_wind(root, signals);
  for (const Value& entry : entries(root, "obstacles"))
    scene.obstacles.push_back(read_obstacle(entry, signals, scene.log));
  for (const Value& entry : entries(root, "pins")) scene.pins.push_back(read_pin(entry, root, signals));
  for (const Value& entry : entries(root, "loads")) scene.loads.push_back(read_load(entry, root, signals));
  for (const Value& entry : entries(root, "probes")) scene.probes.push_back(read_probe(entry, root, signals));
  for (const Value& entry : entries(root, "measures")) scene.measures.push_back(read_measure(entry));
  if (const Value* loss = root.find("loss")) scene.loss = read_loss(*loss);
  scene.curves = read_curves(root, parameters);
  scene.labels = read_labels(root, parameters);
  scene.realtime = read_realtime(root, scene);
  if (scene.time.is_static()) remove_rates(root, scene);
  return scene;
}

}  // namespace slipstick
