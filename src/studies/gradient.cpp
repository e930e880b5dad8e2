#include "src/studies/gradient.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <chrono>

#include "src/results/digest.h"
#include "src/studies/loss.h"
#include "src/studies/recording.h"

namespace slipstick {
namespace {

/// Returns the seconds since the last call.
class Lap {
 public:
  double operator()() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(since_, now)).count();
  }

 private:
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

std::uint64_t digest_of(const StepReport& report) {
  std::vector<int> regimes{int{report.halved}, int{report.first_order}};
  for (const ActiveContact& contact : report.contacts) {
    regimes.insert(regimes.end(), contact.site.key.begin(), contact.site.key.end());
    regimes.push_back(int{contact.sliding});
  }
  return Digest().add(std::as_bytes(std::span(regimes))).value;
}

class GradientRun {
 public:
  GradientRun(const GradientRequest& request, const Observer& observer)
      : observer_(observer),
        running_(request.scene.parse()),
        model_(running_.model()),
        loss_(running_.scene(), model_, running_.columns()),
        history_(loss_.columns().size(), model_.time.steps + 1),
        recording_(running_, request.memory * 0x1p20) {
    found_.forward_seconds = lap_();
    if (request.variables.empty()) return;
    backward_ = std::make_unique<BackwardPass>(running_.scene(), model_, running_.state(), request.variables,
                                               request.adjoint);
    observables_ = loss_.observables(model_, backward_->sensitivities().variables());
    found_.backward_seconds = lap_();
  }

  std::optional<Gradient> finish() {
    if (!go_forward()) return std::nullopt;
    found_.loss = loss_.value(history_);
    found_.residuals = loss_.residuals(history_);
    found_.forward_seconds += lap_();
    if (!backward_) return std::move(found_);
    if (!go_backward()) return std::nullopt;
    collect();
    found_.backward_seconds += lap_();
    return std::move(found_);
  }

  /// Null if there are no variables.
  const AdjointGrowth* growth() const { return backward_ ? &backward_->growth() : nullptr; }

 private:
  bool go_forward() {
    const State& state = running_.state();
    for (;; backward_ ? recording_.step() : running_.step()) {
      for (Index i = 0; i < history_.rows(); ++i)
        history_(i, state.step) = running_.row()[loss_.columns()[i]];
      found_.regimes.push_back(digest_of(running_.report()));
      if (!observer_.progress("forward", running_.done())) return false;
      if (running_.is_finished()) break;
    }
    found_.warnings = running_.warnings();
    return true;
  }

  bool go_backward() {
    const Matrix weights = loss_.gradient(history_);
    const Discretisation& mesh = running_.mesh();
    Points displacement = running_.state().displacement;
    Points velocity = running_.state().velocity;
    StateCotangent cotangent(mesh.node_count());
    for (long step = model_.time.steps;; --step) {
      ReactionCotangent reactions{Points::Zero(3, std::ssize(model_.obstacles)),
                                  Points::Zero(3, std::ssize(model_.pins))};
      for (Index i = 0; i < weights.rows(); ++i) {
        if (weights(i, step) != 0)
          observables_[i].pull(weights(i, step), mesh, displacement, velocity, cotangent.now, reactions,
                               backward_->sensitivities().by_mass());
      }
      if (step == 0) break;
      const auto go_on = [&] {
        return observer_.progress("backward",
                                  1 - static_cast<double>(step) / static_cast<double>(model_.time.steps));
      };
      const std::shared_ptr<const Tape> tape = recording_.pop(go_on);
      if (!tape || !go_on()) return false;
      backward_->pull(*tape, cotangent, reactions);
      displacement = tape->front().before.displacement;
      velocity = tape->front().before.velocity;
    }
    backward_->pull_start(cotangent);
    return true;
  }

  void collect() {
    found_.slopes = backward_->sensitivities().take();
    found_.values.resize(found_.slopes.size());
    for (Index i = 0; const PerturbedVariable& variable : backward_->sensitivities().variables()) {
      found_.values[i] = variable.value;
      const auto loss_at = [&](const PerturbedVariable::Side& side) {
        return Loss(side.scene, side.model, running_.columns()).value(history_);
      };
      if (variable.feeds("loss."))
        found_.slopes[i] += (loss_at(*variable.up) - loss_at(*variable.down)) / variable.width;
      if (found_.slopes[i++] == 0 && found_.loss > 0)
        found_.idle_variables.push_back(
            fmt::format("{} has no effect on the loss at {:g}", variable.name, variable.value));
    }
    found_.amplification = backward_->growth().greatest();
    std::ranges::move(backward_->kinks().notes(), std::back_inserter(found_.warnings));
    found_.repeated_steps = recording_.repeated_steps();
    found_.counts = backward_->counts();
  }

  Lap lap_;
  const Observer& observer_;
  RunningScene running_;
  const Model& model_;

  Loss loss_;
  Matrix history_;
  Recording recording_;
  std::unique_ptr<BackwardPass> backward_;
  std::vector<Observable> observables_;
  Gradient found_;
};

/// The trend of a loss is taken over this part of the variables' values, or this much where a value is zero.
constexpr double trend_share = 0.01;
constexpr double trend_at_zero = 1e-3;

/// The slope of a smooth loss lies between its differences on the two sides. One that is farther from them
/// than this part of the greater has exploded.
constexpr double greatest_miss = 1;

/// Compares a gradient with plain runs on both sides along it. Nothing if the observer interrupts them.
std::optional<bool> misses_trend(const GradientRequest& request, const Gradient& found,
                                 const Observer& observer) {
  if (!found.slopes.allFinite()) return true;
  const Vector units =
      (found.values.array() != 0).select(trend_share * found.values.cwiseAbs(), trend_at_zero);
  const Vector change = units.cwiseProduct(units.cwiseProduct(found.slopes).stableNormalized());
  Vector2 sides;
  for (const int side : {0, 1}) {
    const double sign = side == 0 ? -1 : 1;
    SceneRecipe scene = request.scene;
    for (Index i = 0; i < change.size(); ++i)
      scene = scene.with(request.variables[i], found.values[i] + sign * change[i]);
    const std::optional<Gradient> run = try_gradient({scene}, observer);
    if (!run) return std::nullopt;
    sides[side] = sign * (run->loss - found.loss);
  }
  const double promised = found.slopes.dot(change);
  const double miss =
      std::max(promised - std::fmax(sides[0], sides[1]), std::fmin(sides[0], sides[1]) - promised);
  return miss > greatest_miss * std::fmax(std::abs(sides[0]), std::abs(sides[1]));
}

/// A stabilised backward pass that explodes too leaves only plain runs to show the trend. False if the
/// observer interrupts them.
bool mend_by_differences(const GradientRequest& request, const Observer& observer, Gradient& found) {
  const auto differences = check_gradient(request, found, trend_share, observer);
  if (differences) std::ranges::transform(*differences, found.slopes.begin(), &Difference::slope);
  if (differences && !found.slopes.allFinite()) {
    throw SimulationError(request.scene.text.source,
                          "the gradient has overflowed, since the motion is chaotic",
                          "Shorten time.duration, or add damping.");
  }
  return differences.has_value();
}

}  // namespace

std::optional<Gradient> find_gradient(const GradientRequest& request, const Observer& observer) {
  auto run = std::make_unique<GradientRun>(request, observer);
  std::optional<Gradient> found = run->finish();
  if (!found || run->growth() == nullptr || !run->growth()->is_suspect()) return found;
  const std::string cause = run->growth()->describe();
  const bool has_exploded = run->growth()->has_exploded();
  run.reset();
  if (request.adjoint.is_stabilised) {
    if (!has_exploded) return found;
    found->warnings.push_back(cause +
                              " even when stabilised, so the gradient is from differences of plain runs");
    return mend_by_differences(request, observer, *found) ? found : std::nullopt;
  }
  const std::optional<bool> misses = misses_trend(request, *found, observer);
  if (!misses) return std::nullopt;
  if (!*misses) {
    if (has_exploded)
      found->warnings.push_back(cause + ", so the gradient holds only for very small changes");
    return found;
  }
  GradientRequest calmer = request;
  calmer.adjoint.is_stabilised = true;
  const std::optional<Gradient> stabilised = find_gradient(calmer, observer);
  if (!stabilised) return std::nullopt;
  found->stabilised_slopes = stabilised->slopes;
  found->warnings.push_back(
      fmt::format("the exact gradient has exploded: {}, so it tells of the loss's roughness and not of its "
                  "trend. The stabilised gradient is {:.3g}",
                  cause, fmt::join(found->stabilised_slopes, ", ")));
  return found;
}

std::optional<Gradient> try_gradient(const GradientRequest& request, const Observer& observer) try {
  return find_gradient(request, observer);
} catch (const WriteError&) {
  throw;
} catch (const Error& error) {
  const std::string_view message = error.what();
  return Gradient{.loss = NAN, .warnings = {std::string(message.substr(0, message.find('\n')))}};
}

std::optional<std::vector<Difference>> check_gradient(const GradientRequest& request,
                                                      const Gradient& gradient,
                                                      std::optional<double> relative_nudge,
                                                      const Observer& observer) {
  const SceneSpec scene = request.scene.parse();
  const double relative =
      relative_nudge.value_or(std::clamp(std::sqrt(scene.contact.solver.tolerance), 1e-6, 1e-2));
  std::vector<Difference> differences;
  for (Index i = 0; i < gradient.values.size(); ++i) {
    const std::string& name = request.variables[i];
    const double value = gradient.values[i];
    Difference difference{.nudge = relative * (value != 0 ? std::abs(value) : 1)};
    for (const int side : {0, 1}) {
      const double nudge = side == 0 ? -difference.nudge : difference.nudge;
      const Observer of_side{observer.warn, [&](const std::string& /*work*/, double done) {
                               return observer.progress("checking " + name, (done + side) / 2);
                             }};
      const auto run = try_gradient({request.scene.with(name, value + nudge)}, of_side);
      if (!run) return std::nullopt;
      difference.sides[side] = (run->loss - gradient.loss) / nudge;
      const auto differs = std::ranges::mismatch(run->regimes, gradient.regimes).in1;
      const double time = static_cast<double>(differs - run->regimes.begin()) * scene.time.step;
      if (differs != run->regimes.end())
        difference.change_time = std::min(time, difference.change_time.value_or(time));
    }
    differences.push_back(difference);
  }
  return differences;
}

}  // namespace slipstick
