#include "src/results/outcome.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geometry/calculus/rotation.h"
#include "src/step/footing.h"

namespace slipstick {
namespace {

/// A body rolls once it has turned by this part of the tilt at which it would topple.
constexpr double roll_share = 0.1;

/// A rolling body creeps, since it deforms. It slides if its slip exceeds this part of the distance rolled.
constexpr double greatest_creep = 0.1;

}  // namespace

OutcomeJudge::OutcomeJudge(const SceneSpec& scene, const Body& body, const Columns& columns)
    : body_(body.number),
      tilt_column_{find_column(columns, body.name + ".support_tilt"),
                   find_column(columns, body.name + ".tilt")},
      slip_column_{find_column(columns, body.name + ".support_slip"),
                   find_column(columns, body.name + ".slip")},
      roll_column_(find_column(columns, body.name + ".roll")),
      contacts_column_(find_column(columns, body.name + ".contacts")),
      tilt_limit_(scene.outcome.tilt),
      slip_limit_(scene.outcome.slip * body.diagonal),
      judged_steps_((scene.time.steps + 3) / 4),
      rows_to_skip_(scene.time.steps + 1 - judged_steps_) {}

void OutcomeJudge::add(const Row& row) {
  const bool is_judged = rows_to_skip_-- <= 0;
  const bool touches = is_judged && row[contacts_column_] > 0;
  const auto follow = [&](Travel& travel, double total) {
    const double pace = total - std::exchange(travel.total, total);
    if (!is_judged) travel.before = total;
    if (touches) travel.pace = pace;
  };
  follow(slip_, slip_column_.in(row));
  follow(roll_, std::fmax(row[roll_column_], 0));
  if (is_judged) tilt_ = std::max(tilt_, tilt_column_.in(row));
  touched_ = touched_ || touches;
}

Verdict OutcomeJudge::verdict(const Model& model, const State& state) const {
  const Body& body = state.mesh->bodies[body_];
  const Footing& footing = state.footings[body_];
  const bool is_held = is_pinned(model, state, body_);
  const bool may_turn = body.traits.can_topple && !is_held;
  const bool is_alone = model.obstacles.empty() && state.mesh->bodies.size() == 1;
  const bool hangs = (is_held && !touched_) || (is_clamped(model, state, body_) && !footing.is_supported);
  Verdict found{"stick", tilt_, slip_.late(), roll_.late(), !is_alone && !hangs};

  // The depth of its lowest point below its centre.
  const Vector3 down = -footing.rotation.transpose() * footing.normal;
  const double radius = (down.transpose() * (body.outline().colwise() - body.centre)).maxCoeff();
  const bool rolls = may_turn && roll_.goes_on(roll_share * tilt_limit_, judged_steps_);
  if (!touched_) {
    found.outcome = "free";
  } else if (may_turn && tilt_ > tilt_limit_) {
    found.outcome = "topple";
  } else if (slip_.goes_on(std::max(slip_limit_, rolls ? greatest_creep * radius * found.roll * degree : 0),
                           judged_steps_)) {
    found.outcome = "slide";
  } else if (rolls) {
    found.outcome = "roll";
  }
  return found;
}

}  // namespace slipstick
