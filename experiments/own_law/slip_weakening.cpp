// The whole program with one more friction law. Its μ falls from `peak` to `residual` as a point slides,
// which is the slip weakening of Ida (1972). Its state is the distance that the point has slid.

#include <slipstick/friction_law.h>
#include <slipstick/program.h>

#include <cmath>

using namespace slipstick;

class SlipWeakening final : public FrictionLaw {
 public:
  explicit SlipWeakening(const ModelConstants& constants)
      : peak_(constants.at("peak")[0]),
        residual_(constants.at("residual")[0]),
        length_(constants.at("length")[0]) {}

  double coefficient(const Slip& slip) const override {
    return std::lerp(residual_, peak_, std::exp(-slip.state / length_));
  }
  std::optional<double> initial_state() const override { return 0; }
  double next_state(const Slip& slip) const override { return slip.state + slip.speed * slip.step; }

 private:
  double peak_;
  double residual_;
  double length_;
};

int main(int argc, char** argv) {
  register_friction_law(
      {.name = "slip-weakening",
       .parameters = {{.name = "peak", .help = "The coefficient before any slip.", .above = 0},
                      {.name = "residual", .help = "The coefficient after a long slip.", .above = 0},
                      {.name = "length", .unit = "m", .help = "The slip over which it falls.", .above = 0}},
       .create = [](const ModelConstants& constants) { return std::make_unique<SlipWeakening>(constants); }});
  return run_program(argc, argv);
}
