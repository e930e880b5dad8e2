// The whole program with one more material, that of Gent (1996). Its chains lock as I₁ − 3 nears a limit Jₘ:
// ψ = −μ Jₘ ln(1 − (I₁ − 3) / Jₘ) / 2 − μ ln J + λ (ln J)² / 2.

#include <slipstick/material.h>
#include <slipstick/program.h>

#include <Eigen/LU>
#include <cmath>

using namespace slipstick;

class Gent final : public Material {
 public:
  explicit Gent(const ModelConstants& constants)
      : mu_(constants.at("shear")[0]), limit_(constants.at("limit")[0]), lambda_(constants.at("lambda")[0]) {}

  void evaluate(const MatrixBatch& h, bool /*with_energy*/, MaterialResponse& response) const override {
    for (std::size_t e = 0; e < batch_size; ++e) {
      const Matrix3 f = deformation(h, e);
      const Matrix3 g = f.inverse().transpose();
      response.dilation(e) = std::log(f.determinant());
      response.shape_energy(e) = -mu_ * limit_ / 2 * std::log(slack(f)) - mu_ * response.dilation(e);
      const Matrix3 stress = mu_ * (f / slack(f) - g);
      for (int k = 0; k < 9; ++k) {
        response.shape_stress(e, k) = stress(k);
        response.dilation_gradient(e, k) = g(k);
      }
    }
  }

  void tangent(const MatrixBatch& h, const ScalarBatch& tension, std::span<Matrix9> tangents) const override {
    for (std::size_t e = 0; e < tangents.size(); ++e) {
      const Matrix3 f = deformation(h, e);
      const Matrix3 g = f.inverse().transpose();
      tangents[e] = Matrix9::NullaryExpr([&](Index a, Index b) {
        return mu_ / slack(f) * ((a == b ? 1 : 0) + 2 * f(a) * f(b) / (limit_ * slack(f))) +
               (mu_ - tension(e)) * g(a % 3, b / 3) * g(b % 3, a / 3);
      });
    }
  }

  double dilation_stiffness() const override { return lambda_; }
  Lame linearised() const override { return {mu_, lambda_ + 2 * mu_ / limit_}; }

 private:
  static Matrix3 deformation(const MatrixBatch& h, std::size_t e) {
    return Matrix3::Identity() + Matrix3::NullaryExpr([&](Index i, Index j) { return h(e, i + 3 * j); });
  }

  /// NaN beyond the limit, which keeps the solver within it.
  double slack(const Matrix3& f) const {
    const double left = 1 - (f.squaredNorm() - 3) / limit_;
    return left > 0 ? left : NAN;
  }

  double mu_;
  double limit_;
  double lambda_;
};

int main(int argc, char** argv) {
  register_material_model(
      {.name = "gent",
       .description = "rubber whose chains lock",
       .parameters = {{.name = "shear", .unit = "Pa", .help = "The shear modulus.", .above = 0},
                      {.name = "limit", .help = "The greatest I₁ − 3.", .default_value = 100, .above = 0},
                      {.name = "lambda", .unit = "Pa", .help = "The stiffness of ln J.", .above = 0}},
       .create_from = [](const ModelConstants& constants) { return std::make_unique<Gent>(constants); }});
  return run_program(argc, argv);
}
