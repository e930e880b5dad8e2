#include "src/adjoint/variables.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <slipstick/errors.h>

#include <cmath>
#include <ranges>

#include "src/scene/value.h"

namespace slipstick {
namespace {

/// How a key reaches a run's numbers.
enum class Role {
  none,   ///< Not smoothly, or not in a way that the backward pass follows.
  idle,   ///< Not at all.
  value,  ///< As a number of the Model, which is differenced.
  body,   ///< Through a body's elements and masses.
};

Role role_of(std::string path) {
  // With slashes, a star stands for one part of the path. A pattern covers all that lies below it.
  static const std::vector<std::pair<Role, std::vector<std::string>>> table{
      {Role::idle, {"parameters", "measures", "curves", "outcome", "output"}},
      {Role::body,
       {"bodies/*/material", "bodies/*/regions/*/material", "bodies/*/damping", "bodies/*/thickness",
        "bodies/*/density", "bodies/*/mass"}},
      {Role::value,
       {"loss",
        "world",
        "contact/friction",
        "contact/pairs",
        "bodies/*/translate",
        "bodies/*/rotate",
        "bodies/*/velocity",
        "bodies/*/angular_velocity",
        "bodies/*/force",
        "bodies/*/torque",
        "bodies/*/motion",
        "bodies/*/settle",
        "pins/*/motion",
        "pins/*/settle",
        "pins/*/force",
        "loads/*/force",
        "loads/*/pressure",
        "obstacles/*/translate",
        "obstacles/*/motion/translate",
        "obstacles/*/motion/keyframes/*/translate",
        "obstacles/*/motion/keyframes/*/velocity"}}};
  if (path.starts_with("solids.") || path.starts_with("rigids.") || path.starts_with("cloths."))
    path.replace(0, path.find('.'), "bodies");
  if (path.ends_with(".restitution")) return Role::none;
  std::ranges::replace(path, '.', '/');
  const auto matches = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
  };
  for (const auto& [role, patterns] : table) {
    if (std::ranges::any_of(patterns, matches)) return role;
  }
  return Role::none;
}

/// A dotted path's own key, or the two of a friction that is given as one number.
std::vector<std::string> keys_at(const std::string& path, const SceneSpec& scene,
                                 const std::map<std::string, NumericKey>& keys) {
  const auto at_rest = keys.find(path + ".static");
  if (at_rest != keys.end() && at_rest->second.value == keys.at(path + ".kinetic").value)
    return {path + ".kinetic", at_rest->first};
  if (keys.contains(path) && !std::isnan(keys.at(path).value)) return {path};
  if (keys.contains(path)) {
    throw InputError(scene.source, path + " is a formula of time or place, and a gradient needs one number",
                     "Put a parameter in the formula, and name that.");
  }
  std::vector<std::string> known;
  std::ranges::copy(std::views::keys(scene.parameters), std::back_inserter(known));
  for (auto key = keys.lower_bound(path + "."); key != keys.end() && key->first.starts_with(path + ".");
       ++key) {
    if (known.size() < 40) known.push_back(key->first);
  }
  throw InputError(scene.source,
                   fmt::format("'{}' is neither a parameter nor the dotted path of one number", path),
                   suggest(path, known));
}

Range narrower(const Range& one, const Range& other) {
  return {std::max(one.low, other.low), std::min(one.high, other.high), one.open || other.open};
}

std::optional<SceneSpec> parse_if_valid(const SceneRecipe& recipe) try {
  return recipe.parse();
} catch (const InputError&) {
  return std::nullopt;
}

/// Whether the keys change by as much on one side of the middle as on the other.
bool are_straight(const std::vector<std::string>& paths, const SceneSpec& above, const SceneSpec& middle,
                  const SceneSpec& below) {
  const std::array keys{numeric_keys(above), numeric_keys(middle), numeric_keys(below)};
  return std::ranges::all_of(paths, [&](const std::string& path) {
    const Vector3 upper = keys[0].at(path).samples - keys[1].at(path).samples;
    const Vector3 lower = keys[1].at(path).samples - keys[2].at(path).samples;
    return !((upper - lower).norm() > 1e-4 * upper.norm() + 1e-14 * keys[1].at(path).samples.norm());
  });
}

[[noreturn]] void reject_stuck(const SceneRecipe& recipe, const std::string& name, double value) {
  throw InputError(recipe.text.source,
                   fmt::format("the scene is valid at {} = {} but on neither side of it", name, value),
                   "A motion, for one, must be zero at t = 0 for every value.");
}

}  // namespace

Variable::Variable(std::string given_name, const SceneSpec& scene,
                   const std::map<std::string, NumericKey>& keys)
    : name(std::move(given_name)) {
  const std::string parameter = name.starts_with("parameters.") ? name.substr(name.find('.') + 1) : name;
  if (scene.parameters.contains(parameter)) {
    value = scene.parameters.at(parameter);
    for (const auto& [path, key] : keys) {
      if (key.parameters.contains(parameter)) fed.push_back(path);
      if (key.formula == parameter) range = narrower(range, key.range);
    }
  } else {
    fed = keys_at(name, scene, keys);
    value = keys.at(fed.front()).value;
    range = keys.at(fed.front()).range;
  }

  // A selection may follow what the variable moves, and then it holds the same vertices.
  const auto acts = [](const std::string& path) {
    return role_of(path) == Role::value || role_of(path) == Role::body;
  };
  for (const std::string& path : fed) {
    if (role_of(path) != Role::none || (keys.at(path).is_condition && std::ranges::any_of(fed, acts)))
      continue;
    rough_key = path;
  }
}

bool Variable::feeds(const std::string& prefix) const {
  const auto found = std::ranges::lower_bound(fed, prefix);
  return found != fed.end() && found->starts_with(prefix);
}

std::vector<Variable> find_variables(const SceneSpec& scene, const std::vector<std::string>& names) {
  const std::map<std::string, NumericKey> keys = numeric_keys(scene);
  std::vector<Variable> variables;
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw InputError(scene.source, fmt::format("'{}' is named twice", name), "Keep one.");
    variables.emplace_back(name, scene, keys);
  }
  return variables;
}

void require_gradients(const SceneSpec& scene, const std::vector<Variable>& variables) {
  refuse_realtime(scene, "a gradient");
  if (!scene.contact.solver.method.solves_exact_cone) {
    throw InputError(scene.source,
                     fmt::format("the {} method has no gradient, since it does not solve the exact cone",
                                 scene.contact.solver.method.name),
                     "Use auto, newton, multipliers, admm, gauss-seidel or pd.");
  }
  for (const ClothSpec& cloth : scene.cloths) {
    const std::array<std::pair<bool, const char*>, 4> obstacles{
        {{cloth.remeshing.has_value(), "remesh"},
         {cloth.tears, "strength"},
         {cloth.yields, "yield_curvature"},
         {cloth.strain_limits.has_value(), "strain_limits"}}};
    for (const auto& [is_used, key] : obstacles) {
      if (!is_used) continue;
      throw InputError(cloth.place, fmt::format("a cloth with `{}` has no gradient", key),
                       "Remove that, or use `sweep` or `fit --optimiser bobyqa`.");
    }
  }
  for (const SolidSpec& solid : scene.solids) {
    if (std::ranges::all_of(solid.regions, [](const auto& region) { return region.material.prony.empty(); }))
      continue;
    throw InputError(solid.place, "a solid with `prony` has no gradient",
                     "Remove that, or use `sweep` or `fit --optimiser bobyqa`.");
  }
  for (const PairSpec& pair : scene.contact.pairs) {
    if (pair.restitution == 0) continue;
    throw InputError(
        scene.source,
        fmt::format("the restitution of {} has no gradient, since a bounce jumps from step to step",
                    pair.name),
        "Remove it, or use `sweep` or `fit --optimiser bobyqa`.");
  }
  for (const Variable& variable : variables) {
    if (!variable.rough_key.empty()) {
      throw InputError(scene.source,
                       variable.rough_key == variable.name ? variable.name + " has no gradient"
                                                           : fmt::format("{} feeds {}, which has no gradient",
                                                                         variable.name, variable.rough_key),
                       "There are gradients by materials, thickness, damping, friction, gravity, wind, "
                       "loads, placement, initial "
                       "velocity, the motions of pins and rigid bodies, and obstacles' translations. For "
                       "others, use `sweep` or `fit "
                       "--optimiser bobyqa`.");
    }
  }
}

PerturbedVariable::PerturbedVariable(Variable variable, const SceneRecipe& recipe)
    : Variable(std::move(variable)) {
  // A variable near zero needs a step that its sums can feel, unless it is a small size that they curve
  // around.
  for (double step = 1e-5 * std::max(std::abs(value), 1e-4);; step /= 100) {
    auto above = parse_if_valid(recipe.with(name, value + step));
    auto below = parse_if_valid(recipe.with(name, value - step));
    const bool is_short = value == 0 || step <= 2e-5 * std::abs(value);
    if (!is_short && !(above && below && are_straight(fed, *above, recipe.parse(), *below))) continue;
    if (!above && !below) reject_stuck(recipe, name, value);
    width = (above ? value + step : value) - (below ? value - step : value);
    up = std::make_shared<const Side>(above ? std::move(*above) : recipe.parse());
    down = std::make_shared<const Side>(below ? std::move(*below) : recipe.parse());
    break;
  }
  if (std::ranges::count(fed, Role::body, role_of) == 0) return;
  const auto high = numeric_keys(up->scene);
  const auto low = numeric_keys(down->scene);
  for (const std::string& path : fed) {
    if (role_of(path) == Role::body)
      body_key_slopes[path] = (high.at(path).value - low.at(path).value) / width;
  }
}

BodySlope::BodySlope(const std::string& path, double value, const SceneRecipe& recipe, const Model& model,
                     const Discretisation& mesh) {
  // Forces are linear in most of these keys, so one side will do.
  const bool may_be_small = path.find(".damping.") != std::string::npos || path.ends_with(".poisson") ||
                            path.find("_direction.") != std::string::npos;
  const double step = 1e-6 * (value == 0 ? 1 : std::max(std::abs(value), may_be_small ? 1e-2 : 0));
  std::optional<SceneSpec> nudged = parse_if_valid(recipe.with(path, value + step));
  nudge = (nudged ? value + step : value - step) - value;
  if (!nudged) nudged = parse_if_valid(recipe.with(path, value - step));
  if (!nudged) reject_stuck(recipe, path, value);

  while (!path.starts_with(model.body_key(body) + ".")) ++body;
  const Body& own = mesh.bodies[body];
  const std::shared_ptr<const Body> other = own.rebuilt(Model(*nudged), own);
  if (!path.ends_with(".density") && !path.ends_with(".mass")) nudged_elements = other->elements;
  mass = (other->node_mass - own.node_mass) / nudge;
  mass_damping = (other->mass_damping - own.mass_damping) / nudge;
  thickness = (other->thickness - own.thickness) / nudge;
}

}  // namespace slipstick
