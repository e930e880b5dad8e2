// From a resolved value tree to a Scene, with the checks that span several keys.

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "src/scene/read_bodies.h"
#include "src/scene/read_friction.h"
#include "src/scene/read_realtime.h"
#include "src/scene/read_rigid.h"
#include "src/scene/resolve.h"
#include "src/scene/scene_spec.h"
#include "src/scene/signals.h"
#include "src/scene/stored_scene.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

constexpr double max_steps = 1e8;

std::span<const Value> entries(const Value& root, std::string_view section) {
  const Value* table = root.find(section);
  return table != nullptr ? std::span(table->items) : std::span<const Value>();
}

std::vector<std::string> names_of(const Value& root, std::string_view section) {
  std::vector<std::string> names;
  for (const Value& entry : entries(root, section)) names.push_back(entry.key);
  return names;
}

int position_of(const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

std::vector<std::string> body_names(const Value& root) {
  std::vector<std::string> names = names_of(root, "solids");
  for (const char* section : {"rigids", "cloths"})
    std::ranges::copy(names_of(root, section), std::back_inserter(names));
  return names;
}

bool is_rigid(const std::string& name, const Value& root) {
  return root.find_path({"rigids", name}) != nullptr;
}

int body_of(const Value& owner, const Value& root) {
  const std::vector<std::string> bodies = body_names(root);
  const Value& body = owner["body"];
  const int index = position_of(body.text, bodies);
  if (index < 0) body.reject(fmt::format("is '{}', which is no body", body.text), suggest(body.text, bodies));
  return index;
}

/// For a table that selects vertices.
int deformable_body_of(const Value& owner, const Value& root, const std::string& remedy) {
  const Value& body = owner["body"];
  if (is_rigid(body.text, root))
    body.reject(fmt::format("is the rigid body '{}', which has no vertices to select", body.text), remedy);
  return body_of(owner, root);
}

void require_unique_names(const Value& root) {
  std::map<std::string, std::string> owners;
  for (const char* section : {"solids", "rigids", "cloths", "obstacles", "pins", "probes"}) {
    for (const Value& entry : entries(root, section)) {
      if (const auto [first, is_new] = owners.emplace(entry.key, entry.path); !is_new) {
        entry.reject("has the same name as " + first->second,
                     "Rename one: names head the history's columns.");
      }
    }
  }
}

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

PairSpec read_pair(const Value& pair, const Value& root, const Parameters& parameters,
                   const ContactSpec& contact) {
  std::vector<std::string> known = body_names(root);
  const auto bodies = static_cast<int>(known.size());
  std::ranges::copy(names_of(root, "obstacles"), std::back_inserter(known));
  const Value& between = pair["between"];
  const auto position = [&](const std::string& name) {
    const int found = position_of(name, known);
    if (found < 0)
      between.reject(fmt::format("names '{}', which is no body or obstacle", name), suggest(name, known));
    return found;
  };
  const auto [first, second] =
      std::minmax({position(between.items[0].text), position(between.items[1].text)});
  if (first >= bodies)
    between.reject("names no body",
                   "Obstacles do not meet each other, so name a solid, a rigid body or a cloth.");
  if (first == second && !root["contact"]["self"].flag)
    between.reject("asks for self-contact, but contact.self is false", "Remove one of the two.");
  const Value* own = pair.find("friction");
  Friction friction =
      own != nullptr ? read_friction(*own, parameters, contact.solver.method) : contact.friction;
  if (friction.anisotropy && second < bodies) friction.anisotropy->second = position(between.items[1].text);
  const Value* restitution = pair.find("restitution");
  const auto is_hard = [&](int number) { return number >= bodies || is_rigid(known[number], root); };
  if (restitution != nullptr && restitution->number > 0 && !(is_hard(first) && is_hard(second))) {
    restitution->reject("applies only between a rigid body and an obstacle or another rigid body",
                        "Remove it. A soft body rebounds by its elasticity, under the newmark integrator.");
  }
  return {between.items[0].text + "." + between.items[1].text,
          first,
          second < bodies ? second : nobody,
          second < bodies ? nobody : second - bodies,
          std::move(friction),
          number_or(pair, "restitution", 0)};
}

Settings read_settings(const ContactMethodEntry& method, const Value& contact) {
  Settings settings = default_settings(method);
  for (auto& [name, value] : settings) {
    const Value& given = contact[method.name][name];
    if (std::holds_alternative<bool>(value)) value = given.flag;
    if (std::holds_alternative<double>(value)) value = given.number;
    if (std::holds_alternative<std::string>(value)) value = given.text;
  }
  return settings;
}

/// `newton` with `fallback = true` is `auto`, which reads its settings from that table too.
SolverSpec read_solver(const Value& contact) {
  const std::string& name = contact["method"].text;
  const bool is_auto = name == "auto" || (name == "newton" && contact["newton"]["fallback"].flag);
  SolverSpec spec{.method = contact_method(is_auto ? "auto" : name),
                  .settings = read_settings(contact_method(is_auto ? "newton" : name), contact),
                  .tolerance = contact["tolerance"].number};
  if (const Value* limit = contact.find("max_iterations")) spec.max_iterations = count_of(*limit);
  return spec;
}

ContactSpec read_contact(const Value& root, const Parameters& parameters) {
  const Value& contact = root["contact"];
  ContactSpec spec{.solver = read_solver(contact),
                   .stick_speed = contact["stick_speed"].number,
                   .self_contact = contact["self"].flag,
                   .releases_pinched = contact["pinch"].text == "release",
                   .interference = number_or(contact, "interference", 0)};
  spec.friction = read_friction(contact["friction"], parameters, spec.solver.method);
  if (const Value* mortar = contact.find("mortar")) spec.mortar = mortar->flag;
  std::set<std::array<int, 3>> seen;
  for (const Value& pair : contact["pairs"].items) {
    spec.pairs.push_back(read_pair(pair, root, parameters, spec));
    if (!seen.insert({spec.pairs.back().body, spec.pairs.back().other_body, spec.pairs.back().obstacle})
             .second) {
      pair.reject("repeats an earlier pair", "Keep one of them.");
    }
  }
  return spec;
}

int carrier_of(const Value& pin, const Value& root, const PinSpec& spec) {
  const Value* to = pin.find("to");
  if (to == nullptr) return nobody;
  if (!is_rigid(to->text, root))
    to->reject(fmt::format("is '{}', which is no rigid body", to->text),
               suggest(to->text, names_of(root, "rigids")));
  if (pin.find("motion") != nullptr || std::ranges::count(spec.axes, Hold::prescribed) < 3)
    to->reject("holds all three axes, and moves them with that body",
               "Remove the pin's `motion`, `axes` and `free`.");
  return position_of(to->text, body_names(root));
}

PinSpec read_pin(const Value& pin, const Value& root, const SignalReader& signals) {
  const Value* motion = pin.find("motion");

  PinSpec spec{.name = pin.key,
               .body = deformable_body_of(pin, root, "Hold its axes with its own `free` and `motion`."),
               .where = signals.selection(pin),
               .motion = signals.motion(pin, Vector3::Zero()),
               .has_pivot = pivot_of(pin) != nullptr,
               .until = number_or(pin, "until", INFINITY),
               .axes = {Hold::loose, Hold::loose, Hold::loose},
               .force = signals.is_zero(pin["force"]) ? nullptr : signals.vector(pin["force"])};
  for (const Value& axis : pin["axes"].items) spec.axes.at(axis.text[0] - 'x') = Hold::prescribed;
  for (const Value& axis : pin["free"].items) spec.axes.at(axis.text[0] - 'x') = Hold::tied;
  if (std::ranges::count(spec.axes, Hold::loose) == 3)
    pin["axes"].reject("is empty", "Name an axis, or remove the pin.");

  spec.carrier = carrier_of(pin, root, spec);

  // Along each axis either the motion or the force rules. The other would be ignored.
  for (int axis = 0; axis < 3; ++axis) {
    const char letter = static_cast<char>('x' + axis);
    const bool is_loose = spec.axes[axis] == Hold::loose;
    if (spec.axes[axis] != Hold::tied && !signals.is_zero(pin["force"].items[axis])) {
      pin["force"].reject(
          fmt::format("acts along {}, where the pin {}", letter, is_loose ? "holds nothing" : "is held"),
          fmt::format("Add \"{}\" to the pin's `free` list.", letter));
    }
    spec.moves[axis] = signals.moves_along(spec.motion, axis);
    // A roller may tilt, and its vertices then take the part of that motion along its axes.
    if (spec.axes[axis] == Hold::prescribed || !spec.moves[axis] || (is_loose && spec.motion.turn)) continue;
    motion->reject(
        fmt::format("moves vertices along {}, where the pin {}", letter,
                    is_loose ? "holds nothing" : "is free"),
        is_loose ? "Add that to its `axes`." : "Prescribe either the motion or the force along each axis.");
  }
  return spec;
}

LoadSpec read_load(const Value& load, const Value& root, const SignalReader& signals) {
  LoadSpec spec{load.key,
                deformable_body_of(load, root, "Give it a `force` and a `torque` of its own."),
                signals.selection(load),
                {},
                {}};
  if (const Value* force = load.find("force")) spec.force = signals.vector(*force);
  if (const Value* pressure = load.find("pressure")) spec.pressure = signals.scalar(*pressure);
  return spec;
}

ProbeSpec read_probe(const Value& probe, const Value& root, const SignalReader& signals) {
  ProbeSpec spec{probe.key, place_of(probe), body_of(probe, root), {}};
  if (const Value* at = probe.find("at")) {
    spec.target = vector_of(*at);
  } else {
    deformable_body_of(probe, root, "Give a point with `at`.");
    spec.target = signals.selection(probe);
  }
  return spec;
}

MeasureSpec read_measure(const Value& measure) {
  MeasureSpec spec{measure.key,
                   place_of(measure),
                   measure["column"].text,
                   measure["reduce"].text,
                   measure["from"].number,
                   number_or(measure, "to", INFINITY)};
  if (const Value* when = measure.find("when")) spec.when = when->text;
  if (spec.to < spec.from) measure.reject("ends before it starts", "Make `to` at least `from`.");
  return spec;
}

std::vector<CurveSpec> read_curves(const Value& root, const Parameters& parameters) {
  const auto evaluate = [&](const Value& formula) {
    return formula.kind == Value::Kind::text ? Expression(formula, parameters, "")() : formula.number;
  };
  std::vector<CurveSpec> curves;
  for (const Value& curve : entries(root, "curves")) {
    const double value = evaluate(curve["equals"]);
    const bool holds = evaluate(curve["where"]) != 0 && std::isfinite(value);
    curves.push_back({curve.key, place_of(curve), curve["of"].text, holds ? value : NAN});
  }
  return curves;
}

LossSpec read_loss(const Value& loss) {
  LossSpec spec{.trajectory_weight = loss["trajectory_weight"].number};
  if (const Value* file = loss.find("trajectory")) spec.trajectory = file->text;
  for (const Value& target : loss["targets"].items) {
    spec.targets.push_back(
        {place_of(target), target["column"].text, target["value"].number, target["weight"].number});
    if (const Value* time = target.find("time")) spec.targets.back().time = time->number;
  }
  return spec;
}

OutputSpec read_output(const Value& output) {
  OutputSpec spec{output["fps"].number, {}, {}};
  for (const Value& format : output["formats"].items) {
    if (position_of(format.text, spec.formats) < 0) spec.formats.push_back(format.text);
  }
  if (const Value* steps = output.find("checkpoint_steps")) spec.checkpoint_steps = count_of(*steps);
  return spec;
}

std::map<std::string, LabelSpec> read_labels(const Value& root, const Parameters& parameters) {
  std::vector<std::string> known = names_of(root, "measures");
  for (const auto& [name, value] : parameters) known.push_back(name);
  std::ranges::copy(names_of(root, "curves"), std::back_inserter(known));
  std::map<std::string, LabelSpec> labels;
  for (const Value& entry : entries(root, "labels")) {
    if (std::ranges::count(known, entry.key) == 0)
      entry.reject("names no parameter, measure or curve", suggest(entry.key, known));
    const Value* text = entry.find("text");
    const Value* unit = entry.find("unit");
    labels[entry.key] = {text != nullptr ? text->text : entry.key, unit != nullptr ? unit->text : ""};
  }
  return labels;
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
                "prints a scene to "
                "start from.");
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
