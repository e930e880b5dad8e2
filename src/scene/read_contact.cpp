#include "src/scene/read_contact.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <set>

#include "src/scene/conversions.h"
#include "src/scene/names.h"
#include "src/scene/read_friction.h"

namespace slipstick {
namespace {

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

}  // namespace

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

}  // namespace slipstick
