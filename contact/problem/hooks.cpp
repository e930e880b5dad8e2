#include "contact/problem/hooks.h"

namespace slipstick {

std::unique_ptr<MomentumBalance> MomentumBalance::with_damping_ahead(const Vector& about,
                                                                     const Vector& shift) const {
  return dynamic_cast<const BalanceHooks&>(*this).shifted_damping(about, shift);
}

QuickChange MomentumBalance::nearby(const Vector& velocity, double unit_mass) {
  auto* hooks = dynamic_cast<BalanceHooks*>(this);
  return hooks != nullptr ? hooks->local_model(velocity, unit_mass) : nullptr;
}

bool ApproximateInverse::ages_quickly() const {
  const auto* hooks = dynamic_cast<const InverseHooks*>(this);
  return hooks != nullptr && hooks->is_short_lived();
}

Eigen::SparseMatrix<double> positive_tangent(MomentumBalance& balance, const Vector& velocity) {
  auto* hooks = dynamic_cast<BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->positive_tangent(velocity) : balance.tangent(velocity);
}

Index free_node_count(MomentumBalance& balance) {
  const auto* hooks = dynamic_cast<const BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->free_node_count()
                          : std::ssize(balance.diagonal(balance.standstill()).nodes);
}

const Aggregates* aggregates_of(MomentumBalance& balance) {
  auto* hooks = dynamic_cast<BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->aggregates() : nullptr;
}

Points free_node_places(const MomentumBalance& balance, const Vector& velocity) {
  return dynamic_cast<const BalanceHooks&>(balance).free_node_places(velocity);
}

std::vector<int> coupled_sets(MomentumBalance& balance) {
  const auto* hooks = dynamic_cast<const BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->coupled_sets() : std::vector<int>(balance.mass().size());
}

double least_stiffness_ratio(const MomentumBalance& balance) {
  const auto* hooks = dynamic_cast<const BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->least_stiffness_ratio() : 0;
}

bool is_factored(const ApproximateInverse& inverse) {
  const auto* hooks = dynamic_cast<const InverseHooks*>(&inverse);
  return hooks == nullptr || hooks->is_factored();
}

// These go through the deprecated members, which an older program may have overridden in a class of its own.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

std::unique_ptr<MomentumBalance> shifted_damping(const MomentumBalance& balance, const Vector& about,
                                                 const Vector& shift) {
  return balance.with_damping_ahead(about, shift);
}

QuickChange local_model(MomentumBalance& balance, const Vector& velocity, double unit_mass) {
  return balance.nearby(velocity, unit_mass);
}

Index spring_count(const MomentumBalance& balance) {
  const auto* hooks = dynamic_cast<const BalanceHooks*>(&balance);
  return hooks != nullptr ? hooks->spring_count() : 0;
}

bool is_short_lived(const ApproximateInverse& inverse) { return inverse.ages_quickly(); }

#pragma GCC diagnostic pop

}  // namespace slipstick
