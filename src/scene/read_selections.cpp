#include "src/scene/read_selections.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "src/scene/conversions.h"
#include "src/scene/names.h"

namespace slipstick {
namespace {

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

}  // namespace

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

}  // namespace slipstick
