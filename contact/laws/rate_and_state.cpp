// Rate-and-state friction (Dieterich 1979; Ruina 1983), and the table of named laws that it starts.

#include <slipstick/friction_law.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace slipstick {
namespace {

/// The state is the age θ of the contact, s. Both laws integrate it exactly for a speed that is constant over
/// the step.
class RateAndState : public FrictionLaw {
 public:
  explicit RateAndState(const ModelConstants& constants)
      : mu0_(constants.at("mu0")[0]),
        a_(constants.at("a")[0]),
        b_(constants.at("b")[0]),
        v0_(constants.at("v0")[0]),
        dc_(constants.at("dc")[0]) {}

  /// μ₀ + a ln(V / v₀) + b ln(v₀ θ / d_c), in the form of Rice and Ben-Zion (1996) that stays positive at
  /// rest.
  double coefficient(const Slip& slip) const final {
    const double x = std::log(slip.speed / v0_) + (mu0_ + b_ * std::log(v0_ * slip.state / dc_)) / a_;
    // Beyond this, asinh(eˣ / 2) is x to round-off.
    constexpr double logarithmic = 20;
    return a_ * (x > logarithmic ? x : std::asinh(std::exp(x) / 2));
  }

  std::optional<double> initial_state() const final { return dc_ / v0_; }

 protected:
  double steady_age(const Slip& slip) const { return dc_ / slip.speed; }

  /// The part of the way to the steady state that the step goes.
  double renewal(const Slip& slip) const { return -std::expm1(-slip.step / steady_age(slip)); }

 private:
  double mu0_;
  double a_;
  double b_;
  double v0_;
  double dc_;
};

/// θ̇ = 1 − V θ / d_c
struct Ageing final : RateAndState {
  using RateAndState::RateAndState;

  double next_state(const Slip& slip) const override {
    return std::lerp(slip.state, steady_age(slip), renewal(slip));
  }
};

/// θ̇ = −(V θ / d_c) ln(V θ / d_c)
struct Slipping final : RateAndState {
  using RateAndState::RateAndState;

  double next_state(const Slip& slip) const override {
    return slip.state * std::pow(steady_age(slip) / slip.state, renewal(slip));
  }
};

template <class Law>
FrictionLawEntry rate_and_state(const char* name) {
  return {name,
          {{.name = "mu0", .help = "The steady coefficient at `v0`.", .above = 0},
           {.name = "a", .help = "The direct effect of speed.", .above = 0},
           {.name = "b", .help = "The effect of age."},
           {.name = "v0", .unit = "m/s", .help = "The speed at which it starts steady.", .above = 0},
           {.name = "dc", .unit = "m", .help = "The slip that renews the contact.", .above = 0}},
          [](const ModelConstants& constants) { return std::make_unique<Law>(constants); }};
}

std::vector<FrictionLawEntry>& law_table() {
  static std::vector laws{rate_and_state<Ageing>("rate-state"), rate_and_state<Slipping>("rate-state-slip")};
  return laws;
}

}  // namespace

const std::vector<FrictionLawEntry>& friction_laws() { return law_table(); }

void register_friction_law(FrictionLawEntry law) {
  if (std::ranges::count(law_table(), law.name, &FrictionLawEntry::name) > 0)
    throw std::invalid_argument("there is already a friction law called " + law.name);
  if (!law.create) throw std::invalid_argument(law.name + " needs `create`");
  for (const char* key :
       {"static", "kinetic", "formula", "table", "along", "across", "backward", "direction", "law"}) {
    if (std::ranges::count(law.parameters, key, &ModelParameter::name) > 0)
      throw std::invalid_argument(law.name + " cannot have a parameter called " + key);
  }
  law_table().push_back(std::move(law));
}

}  // namespace slipstick
