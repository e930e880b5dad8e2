#include "fem/solids/solid.h"

#include <Eigen/LU>
#include <algorithm>

#include "fem/materials/tangents.h"
#include "geometry/mesh/spatial_order.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

constexpr std::size_t batches_per_task = 16;
constexpr std::size_t batches_per_chunk = 8;
constexpr std::size_t strain_stride = 6 * batch_size;

constexpr ScalarBatch unit_volumes = [] {
  ScalarBatch ones{};
  ones.values.fill(1);
  return ones;
}();

/// S : E at each point, for a stress with doubled shears.
Eigen::Array<double, batch_size, 1> contract(const StrainBatch& stress, const StrainBatch& strain) {
  using Table = Eigen::Array<double, batch_size, 6>;
  return (Table::Map(&stress(0)) * Table::Map(&strain(0))).rowwise().sum();
}

/// A quadratic element's means, and the stress at its corners if it is linear through the Gauss points.
ElementStress join_points(const std::array<ElementStress, gauss_points>& points,
                          const Eigen::Vector4d& volumes) {
  ElementStress whole{Matrix3::Zero(), 0, Matrix3::Zero()};
  Matrix3 sum = Matrix3::Zero();
  for (Index k = 0; const ElementStress& point : points) {
    const double share = volumes[k++] / volumes.sum();
    whole.cauchy += share * point.cauchy;
    whole.volume_ratio += share * point.volume_ratio;
    whole.left_stretch += share * point.left_stretch;
    sum += point.cauchy;
  }
  for (const ElementStress& point : points)
    whole.at_corners.emplace_back((point.cauchy - gauss_least * sum) / gauss_excess);
  return whole;
}

/// Replaces the share of each point's dilation and swelling that the moduli give by its element's mean.
void average_in_elements(const TetBatch& batch, double averaged_stiffness, double averaged_swelling,
                         TetResponse& response) {
  for (std::size_t first = 0; first < batch.count; first += gauss_points) {
    const auto volumes = Eigen::Array4d::Map(&batch.volume(first));
    const auto dilations = Eigen::Array4d::Map(&response.material.dilation(first));
    auto swellings = Eigen::Array4d::Map(&response.swelling(first));
    const Eigen::Array4d shares = volumes / volumes.sum();
    Eigen::Array4d::Map(&response.tension(first)) +=
        averaged_stiffness * ((shares * dilations).sum() - dilations);
    swellings += averaged_swelling * ((shares * swellings).sum() - swellings);
  }
}

}  // namespace

Solid::Solid(const TetMesh& rest, int first_node, SolidProperties properties, const EdgeNodes& edges)
    : properties_(std::move(properties)),
      prony_(properties_.prony),
      is_quadratic_(!edges.empty()),
      first_node_(first_node),
      nodal_volumes_(nodal_volumes(rest, edges)) {
  properties_.nodal_volume = properties_.nodal_volume && !is_quadratic_;
  if (properties_.nodal_volume) rings_ = VertexRings(rest, first_node);
  Points centres(3, rest.tets.size());
  for (Index t = 0; t < centres.cols(); ++t)
    centres.col(t) = corners(rest.vertices, rest.tets[t]).rowwise().sum();
  const std::size_t per_batch = is_quadratic_ ? batch_size / gauss_points : batch_size;
  order_ = spatial_order(centres, per_batch);
  for (std::size_t first = 0; first < order_.size(); first += per_batch) {
    std::vector<Tet> tets;
    for (const int t : std::span(order_).subspan(first, std::min(per_batch, order_.size() - first)))
      tets.push_back(rest.tets[t]);
    batches_.push_back(make_batch(rest.vertices, tets, edges, first_node));
  }
  colouring_ = Colouring(batches_.size(), batches_per_chunk, first_node + rest.vertices.cols(),
                         [&](std::size_t b) { return std::span(batches_[b].nodes); });
}

Index Solid::strain_size() const { return static_cast<Index>(batches_.size() * strain_stride); }

double Solid::dilation_stiffness_in_shear() const {
  const Lame lame = properties_.material->linearised();
  return properties_.material->dilation_stiffness() - (lame.lambda + 2 * lame.mu / 3);
}

Solid::Evaluation Solid::prepare(Deformation deformation, const StrainHistory& history,
                                 bool with_energy) const {
  const Lame lame = properties_.material->linearised();
  const double weight = history.base.empty() ? 0 : properties_.stiffness_damping / history.span;
  const Viscosity viscosity{{weight * lame.mu, weight * lame.lambda}, properties_.material->is_objective()};
  Evaluation evaluation{deformation, history, viscosity, with_energy};
  evaluation.dilation_stiffness = properties_.material->dilation_stiffness();
  if (!prony_.empty() && history.internal != nullptr) {
    const double relaxed = prony_.relaxed_within(history.internal->elapsed);
    evaluation.kept_shear -= relaxed;
    evaluation.dilation_stiffness -= relaxed * dilation_stiffness_in_shear();
    evaluation.memory = history.internal->memory.data() + properties_.first_memory;
  }
  if (is_quadratic_)
    evaluation.averaged_moduli = std::max(0.0, lame.lambda - 2 * lame.mu) * Vector2(1, weight);
  if (properties_.nodal_volume) average_at_nodes(evaluation);
  return evaluation;
}

void Solid::average_at_nodes(Evaluation& evaluation) const {
  evaluation.averaged_moduli << evaluation.dilation_stiffness, evaluation.viscosity.moduli.lambda;
  Eigen::Matrix2Xd by_element(2, batches_.size() * batch_size);
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    TetResponse response;
    respond_locally(b, evaluation, response);
    for (std::size_t e = 0; e < batch_size; ++e) {
      by_element.col(static_cast<Index>(b * batch_size + e)) =
          batches_[b].volume(e) / 4 * Vector2(response.material.dilation(e), response.swelling(e));
    }
  });
  evaluation.nodal_means.setZero(2, nodal_volumes_.size());
  for (std::size_t b = 0; b < batches_.size(); ++b) {
    for (std::size_t e = 0; e < batches_[b].count; ++e) {
      for (const int node : BatchElement<4>{batches_[b], e}.nodes()) {
        evaluation.nodal_means.col(node - first_node_) +=
            by_element.col(static_cast<Index>(b * batch_size + e));
      }
    }
  }
  evaluation.nodal_means.array().rowwise() /=
      (nodal_volumes_.array() > 0).select(nodal_volumes_, 1).transpose().array();
}

Vector2 Solid::mean_of_nodes(const BatchElement<4>& element, const Evaluation& evaluation) const {
  Vector2 sum = Vector2::Zero();
  for (const int node : element.nodes()) sum += evaluation.nodal_means.col(node - first_node_);
  return sum / 4;
}

void Solid::respond_locally(std::size_t batch, const Evaluation& evaluation, TetResponse& response) const {
  if (const auto& [displacement, strain] = evaluation.deformation; displacement != nullptr) {
    displacement_gradient(batches_[batch], displacement->data(), response);
  } else {
    deform_to_strain(evaluation.viscosity.finite_strain, &strain[batch * strain_stride], response);
  }
  properties_.material->evaluate(response.h, evaluation.with_energy, response.material);
  if (evaluation.viscosity.moduli.mu > 0 || evaluation.with_energy) {
    const std::span<const double> base = evaluation.history.base;
    measure_strain(evaluation.viscosity.finite_strain, base.empty() ? nullptr : &base[batch * strain_stride],
                   response);
  } else {
    response.swelling = {};
  }
}

void Solid::respond(std::size_t batch, const Evaluation& evaluation, TetResponse& response) const {
  respond_locally(batch, evaluation, response);
  column_of(response.tension) = evaluation.dilation_stiffness * column_of(response.material.dilation);
  if (properties_.nodal_volume) {
    for (std::size_t e = 0; e < batches_[batch].count; ++e) {
      const Vector2 mean = mean_of_nodes({batches_[batch], e}, evaluation);
      response.tension(e) = evaluation.dilation_stiffness * mean[0];
      response.swelling(e) = mean[1];
    }
  } else if (const double averaged = evaluation.averaged_moduli[0]; averaged > 0) {
    average_in_elements(batches_[batch], averaged, averaged / properties_.material->linearised().lambda,
                        response);
  }
  if (evaluation.memory == nullptr) return;
  const PronySeries::Planes relaxed = recall(batch, evaluation);
  relax_shape_stress(evaluation.kept_shear, evaluation.viscosity.finite_strain, relaxed.stress, response);
  if (!evaluation.with_energy) return;
  auto energy = column_of(response.material.shape_energy);
  energy = evaluation.kept_shear * energy - contract(relaxed.stress, response.strain) +
           column_of(relaxed.intercept);
}

void Solid::remember(const Points& displacement, StepEnd end, InternalVariables& internal) const {
  if (prony_.empty()) return;
  const StrainHistory unrelaxed;
  const Evaluation evaluation = prepare({&displacement}, unrelaxed, true);
  const double stiffness = dilation_stiffness_in_shear();
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    TetResponse response;
    respond_locally(b, evaluation, response);
    const auto dilation = column_of(response.material.dilation);
    column_of(response.tension) = stiffness * dilation;
    for (std::size_t e = 0; e < batches_[b].count && properties_.nodal_volume; ++e)
      response.tension(e) = stiffness * mean_of_nodes({batches_[b], e}, evaluation)[0];
    PronySeries::Planes tangent;
    write_conjugate_stress(unit_volumes, response, evaluation.viscosity, &tangent.stress(0));
    column_of(tangent.intercept) = contract(tangent.stress, response.strain) -
                                   column_of(response.material.shape_energy) -
                                   dilation * column_of(response.tension) / 2;
    double* const memory = internal.memory.data() + properties_.first_memory + b * prony_.memory_size();
    end == StepEnd::start ? prony_.begin_step(internal.elapsed, tangent, memory)
                          : prony_.end_step(internal.elapsed, tangent, memory);
  });
}

Potentials Solid::measure(const Points& displacement, const StrainHistory& history,
                          std::span<double> strain) const {
  const Evaluation evaluation = prepare({&displacement}, history, true);
  const Lame viscous = evaluation.viscosity.moduli;
  std::vector<Potentials> by_batch(batches_.size());
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    TetResponse response;
    respond(b, evaluation, response);
    std::ranges::copy(response.strain.values, &strain[b * strain_stride]);

    // Under averaging, one factor of each square is the point's own and the other is the mean.
    const auto change = Eigen::Array<double, batch_size, 6>::Map(&response.strain_change(0));
    const auto volume = column_of(batches_[b].volume);
    by_batch[b].elastic = (volume * (column_of(response.material.shape_energy) +
                                     column_of(response.material.dilation) * column_of(response.tension) / 2))
                              .sum();
    if (viscous.mu == 0) return;
    const auto squared =
        change.leftCols<3>().square().rowwise().sum() + 2 * change.rightCols<3>().square().rowwise().sum();
    const auto swelling = change.leftCols<3>().rowwise().sum() * column_of(response.swelling);
    by_batch[b].viscous = (volume * (viscous.mu * squared + viscous.lambda / 2 * swelling)).sum();
  });
  Potentials total;
  for (const Potentials& part : by_batch) {
    total.elastic += part.elastic;
    total.viscous += part.viscous;
  }
  return total;
}

void Solid::add_gradient(const Points& displacement, const StrainHistory& history, Points& gradient) const {
  const Evaluation evaluation = prepare({&displacement}, history, false);
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    TetResponse response;
    for (std::size_t b = begin; b < end; ++b) {
      respond(b, evaluation, response);
      const std::size_t next = std::min(b + 1, batches_.size() - 1);
      add_nodal_gradient(
          batches_[b], response, evaluation.viscosity,
          {batches_[next], history.base.empty() ? nullptr : &history.base[next * strain_stride]},
          gradient.data());
    }
  });
}

void Solid::conjugate_stress(std::span<const double> strain, const StrainHistory& history,
                             std::span<double> stress) const {
  const Evaluation evaluation = prepare({nullptr, strain}, history, false);
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    TetResponse response;
    respond(b, evaluation, response);
    write_conjugate_stress(batches_[b].volume, response, evaluation.viscosity, &stress[b * strain_stride]);
  });
}

void Solid::add_stress_gradient(const Points& displacement, std::span<const double> stress,
                                Points& gradient) const {
  const bool finite_strain = properties_.material->is_objective();
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    TetResponse response;
    for (std::size_t b = begin; b < end; ++b) {
      displacement_gradient(batches_[b], displacement.data(), response);
      add_gradient_of_stress(batches_[b], response, finite_strain, &stress[b * strain_stride],
                             gradient.data());
    }
  });
}

std::vector<ElementStress> Solid::stresses(const Points& displacement,
                                           const InternalVariables* internal) const {
  const StrainHistory undamped{.internal = internal};
  const Evaluation evaluation = prepare({&displacement}, undamped, false);
  std::vector<ElementStress> stresses(order_.size());
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    TetResponse response;
    respond(b, evaluation, response);
    const auto at_point = [&](std::size_t e) -> ElementStress {
      const Matrix3 f = Matrix3::Identity() + matrix_of(response.h, e);
      const double j = f.determinant();
      Matrix3 stress = matrix_of(response.material.shape_stress, e) +
                       response.tension(e) * matrix_of(response.material.dilation_gradient, e);
      if (evaluation.viscosity.finite_strain) stress = (1 / j * stress).lazyProduct(f.transpose()).eval();
      return {stress, j, f.lazyProduct(f.transpose())};
    };
    for (std::size_t e = 0; e < batches_[b].count && !is_quadratic_; ++e)
      stresses[order_[b * batch_size + e]] = at_point(e);
    for (std::size_t e = 0; e < batches_[b].count && is_quadratic_; e += gauss_points) {
      stresses[order_[(b * batch_size + e) / gauss_points]] =
          join_points({at_point(e), at_point(e + 1), at_point(e + 2), at_point(e + 3)},
                      Eigen::Vector4d::Map(&batches_[b].volume(e)));
    }
  });
  return stresses;
}

std::optional<Matrix3> Solid::find_instability(const Points& displacement) const {
  std::optional<Matrix3> found;
  TetResponse response;
  for (std::size_t b = 0; b < batches_.size() && properties_.material->may_be_unstable(); ++b) {
    displacement_gradient(batches_[b], displacement.data(), response);
    for (std::size_t e = 0; e < batches_[b].count; ++e) {
      const Matrix3 f = Matrix3::Identity() + matrix_of(response.h, e);
      if ((!found || f.squaredNorm() < found->squaredNorm()) && !properties_.material->is_stable_at(f))
        found = f;
    }
  }
  return found;
}

double Solid::least_volume_ratio(const Points& displacement) const {
  double least = INFINITY;
  TetResponse response;
  for (const TetBatch& batch : batches_) {
    displacement_gradient(batch, displacement.data(), response);
    for (std::size_t e = 0; e < batch.count; ++e) {
      least = std::min(least, (Matrix3::Identity() + matrix_of(response.h, e)).determinant());
    }
  }
  return least;
}

void Solid::add_nodal_stiffness(Vector& stiffness) const {
  const Lame lame = properties_.material->linearised();
  const double modulus = 2 * lame.mu + std::abs(lame.lambda);
  for (const TetBatch& batch : batches_) {
    for_each_element(batch, [&](const auto& element) {
      for (const std::size_t point : element.own_points()) {
        stiffness(element.nodes()) +=
            modulus * batch.volume(point) * element.gradients(point).colwise().squaredNorm().transpose();
      }
    });
  }
}

}  // namespace slipstick
