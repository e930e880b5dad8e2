// Mooney (1940) and Rivlin (1948), Yeoh (1993) and Ogden (1972). The stresses are in stress_kernels.cpp. The
// tangents here come from the principal stretches (Ogden 1984, section 6.1.4).

#include "fem/materials/rubber.h"

#include <slipstick/jacobians.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "fem/materials/stress_kernels.h"
#include "fem/materials/tangents.h"

namespace slipstick {
namespace {

/// Two stretches that differ by less than this part count as equal. A quotient by their difference would
/// have fewer digits than its limit has.
constexpr double equal_stretches = 1e-6;

/// The derivatives of an energy by the three logarithmic stretches, Pa. The first are Kirchhoff's stresses.
struct Principal {
  Vector3 stress = Vector3::Zero();
  Matrix3 stiffness = Matrix3::Zero();
};

/// Of Σ exp(α eᵢ).
Principal power_sum(const Vector3& strains, double alpha) {
  const Vector3 powers = (alpha * strains).array().exp();
  return {alpha * powers, alpha * alpha * Matrix3(powers.asDiagonal())};
}

Matrix9 determinant_hessian(const Matrix3& f) {
  Matrix9 hessian = Matrix9::Zero();
  for (Index k = 0; k < 3; ++k) {
    const Index next = (k + 1) % 3;
    const Matrix3 block = cross_matrix(f.col((k + 2) % 3));
    hessian.block<3, 3>(3 * next, 3 * k) = block;
    hessian.block<3, 3>(3 * k, 3 * next) = -block;
  }
  return hessian;
}

class Rubber : public Material {
 public:
  /// `shear` is the initial shear modulus, Pa.
  Rubber(double shear, const ModelConstants& constants) : shear_(shear) {
    if (!(shear > 0)) throw std::invalid_argument("its initial shear modulus must be above 0");
    if (constants.contains("bulk") == constants.contains("poisson"))
      throw std::invalid_argument("it needs either `bulk` or `poisson`, and not both");
    const double given = constants.at(constants.contains("bulk") ? "bulk" : "poisson").front();
    bulk_ = constants.contains("bulk") ? given : 2 * shear * (1 + given) / (3 * (1 - 2 * given));
  }

  void tangent(const MatrixBatch& h, const ScalarBatch& tension, std::span<Matrix9> tangents) const override {
    for (std::size_t e = 0; e < tangents.size(); ++e) {
      const Matrix3 f = Matrix3::Identity() + matrix_of(h, e);
      tangents[e] = shape_tangent(f) + tension(e) * determinant_hessian(f);
    }
  }

  double dilation_stiffness() const override { return bulk_; }
  Lame linearised() const override { return {shear_, bulk_ - 2 * shear_ / 3}; }

  /// Drucker's condition for an incompressible solid, as Abaqus checks it.
  bool is_stable_at(const Matrix3& f) const override {
    Eigen::SelfAdjointEigenSolver<Matrix3> eigen;
    eigen.computeDirect(f.transpose() * f, Eigen::EigenvaluesOnly);
    const Eigen::Matrix2d plane = principal(eigen.eigenvalues().cwiseSqrt()).stiffness.topLeftCorner<2, 2>();
    return plane.trace() > 0 && plane.determinant() > 0;
  }

 private:
  /// By the logarithms of the isochoric stretches, as if they were independent.
  virtual Principal isochoric(const Vector3& strains) const = 0;

  Principal principal(const Vector3& stretches) const {
    const Matrix3 deviator = Matrix3::Identity() - Matrix3::Constant(1.0 / 3);
    const auto [stress, stiffness] = isochoric(deviator * stretches.array().log().matrix());
    return {deviator * stress, deviator * stiffness * deviator};
  }

  Matrix9 shape_tangent(const Matrix3& f) const {
    const Eigen::SelfAdjointEigenSolver<Matrix3> eigen(f.transpose() * f);
    const Vector3 stretches = eigen.eigenvalues().cwiseSqrt();
    const Matrix3& v = eigen.eigenvectors();
    const auto inverse = stretches.cwiseInverse().eval();
    const Matrix3 u = f * v * inverse.asDiagonal();
    const auto mode = [&](Index i, Index j) {
      return Eigen::Vector<double, 9>(Matrix3(u.col(i) * v.col(j).transpose()).reshaped());
    };
    const auto [stress, stiffness] = principal(stretches);
    const Vector3 first = stress.cwiseProduct(inverse);
    const Matrix3 second =
        inverse.asDiagonal() * (stiffness - Matrix3(stress.asDiagonal())) * inverse.asDiagonal();
    Matrix9 modes;
    Matrix9 scaled;
    for (Index i = 0; i < 3; ++i) {
      const Index j = (i + 1) % 3;
      const double apart = stretches[i] - stretches[j];
      const double flip = std::abs(apart) > equal_stretches * stretches[i]
                              ? (first[i] - first[j]) / apart
                              : (second(i, i) + second(j, j)) / 2 - second(i, j);
      const double twist = (first[i] + first[j]) / (stretches[i] + stretches[j]);
      modes.col(i) = mode(i, i);
      modes.col(3 + i) = mode(i, j) + mode(j, i);
      modes.col(6 + i) = mode(i, j) - mode(j, i);
      scaled.col(3 + i) = flip / 2 * modes.col(3 + i);
      scaled.col(6 + i) = twist / 2 * modes.col(6 + i);
    }
    scaled.leftCols<3>() = modes.leftCols<3>().lazyProduct(second);
    return scaled.lazyProduct(modes.transpose());
  }

  double shear_;
  double bulk_ = 0;
};

class Polynomial final : public Rubber {
 public:
  Polynomial(const PolynomialConstants& own, const ModelConstants& constants)
      : Rubber(2 * (own.c10 + own.c01), constants), own_(own) {}

  void evaluate(const MatrixBatch& h, bool with_energy, MaterialResponse& response) const override {
    polynomial_stress(h, own_, with_energy, response);
  }

  bool may_be_unstable() const override { return std::min({own_.c10, own_.c01, own_.c20, own_.c30}) < 0; }

 private:
  Principal isochoric(const Vector3& strains) const override {
    const Principal first = power_sum(strains, 2);
    const Principal second = power_sum(strains, -2);
    const double excess = first.stress.sum() / 2 - 3;
    const double slope = own_.c10 + excess * (2 * own_.c20 + 3 * own_.c30 * excess);
    return {slope * first.stress + own_.c01 * second.stress,
            slope * first.stiffness + own_.c01 * second.stiffness +
                (2 * own_.c20 + 6 * own_.c30 * excess) * first.stress * first.stress.transpose()};
  }

  PolynomialConstants own_;
};

class Ogden final : public Rubber {
 public:
  explicit Ogden(const ModelConstants& constants)
      : Rubber(std::reduce(constants.at("mu").begin(), constants.at("mu").end()), constants) {
    const std::vector<double>& moduli = constants.at("mu");
    const std::vector<double>& powers = constants.at("alpha");
    if (moduli.size() != powers.size())
      throw std::invalid_argument("`mu` and `alpha` need the same number of values");
    if (std::ranges::count(powers, 0.0) > 0) throw std::invalid_argument("no `alpha` may be 0");
    for (std::size_t k = 0; k < moduli.size(); ++k) terms_.push_back({moduli[k], powers[k]});
  }

  void evaluate(const MatrixBatch& h, bool with_energy, MaterialResponse& response) const override {
    ogden_stress(h, terms_, with_energy, response);
  }

  bool may_be_unstable() const override { return std::ranges::min(terms_, {}, &OgdenTerm::mu).mu < 0; }

 private:
  Principal isochoric(const Vector3& strains) const override {
    Principal sum;
    for (const auto& [mu, alpha] : terms_) {
      const Principal term = power_sum(strains, alpha);
      sum.stress += 2 * mu / (alpha * alpha) * term.stress;
      sum.stiffness += 2 * mu / (alpha * alpha) * term.stiffness;
    }
    return sum;
  }

  std::vector<OgdenTerm> terms_;
};

std::vector<ModelParameter> with_volume_term(std::vector<ModelParameter> parameters) {
  parameters.push_back({.name = "bulk",
                        .unit = "Pa",
                        .help = "The bulk modulus, 2 / D₁. `poisson` may stand in its place.",
                        .is_optional = true,
                        .above = 0});
  parameters.push_back({.name = "poisson", .is_optional = true, .above = -1, .below = 0.5});
  return parameters;
}

std::unique_ptr<Material> make_polynomial(const ModelConstants& constants) {
  const auto value = [&](const char* name) {
    return constants.contains(name) ? constants.at(name).front() : 0;
  };
  return std::make_unique<Polynomial>(
      PolynomialConstants{value("c10"), value("c01"), value("c20"), value("c30")}, constants);
}

ModelParameter first_constant() { return {"c10", "Pa", "The factor on Ī₁ − 3."}; }

}  // namespace

MaterialModel mooney_rivlin_model() {
  return {.name = "mooney-rivlin",
          .description = "rubber up to moderate stretches; elements cannot invert",
          .parameters = with_volume_term({first_constant(), {"c01", "Pa", "The factor on Ī₂ − 3."}}),
          .create_from = make_polynomial};
}

MaterialModel yeoh_model() {
  return {.name = "yeoh",
          .description = "rubber that stiffens at large stretches; elements cannot invert",
          .parameters = with_volume_term({first_constant(),
                                          {"c20", "Pa", "The factor on (Ī₁ − 3)².", 0},
                                          {"c30", "Pa", "The factor on (Ī₁ − 3)³.", 0}}),
          .create_from = make_polynomial};
}

MaterialModel ogden_model() {
  return {
      .name = "ogden",
      .description = "rubber as a sum of powers of the stretches; elements cannot invert",
      .parameters = with_volume_term(
          {{.name = "mu", .unit = "Pa", .help = "Each term's share of the shear modulus.", .is_list = true},
           {.name = "alpha", .help = "Each term's power of the stretches.", .is_list = true}}),
      .create_from = [](const ModelConstants& constants) { return std::make_unique<Ogden>(constants); }};
}

}  // namespace slipstick
