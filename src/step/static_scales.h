#pragma once

#include "src/step/state.h"

// The spans and the moves of the attempts in a load step of statics.
namespace slipstick {

/// For a body that is held: the span squared, times the stiffness over the mass of the stiffest body's nodes.
inline constexpr double usual_stiffness_ratio = 1e10;

/// Slender bodies may need up to this ratio, beyond which a solve has no digits for rigid motion.
inline constexpr double greatest_stiffness_ratio = 1e14;

/// A body that nothing holds first moves by this part of its diagonal.
inline constexpr double first_reach = 0.1;

/// Each attempt may move it this much farther than the last.
inline constexpr double reach_growth = 1.5;

/// The span changes by at most this factor at a time.
inline constexpr double span_change = 8;

/// Spans are powers of two, so that steps can share a factorisation.
double rounded_span(double span);

/// The stiffness over the mass of the stiffest body's nodes, 1/s².
double greatest_stiffness(const Model& model, const State& state, double time);

double span_for_ratio(double stiffness, double ratio);

/// The span in which its loads alone would take no body beyond the first reach.
double first_span(const Model& model, const State& state, double time);

/// Of the node that moves most, m.
double body_move(const Body& body, const Points& move);

/// The body that moves most for its size.
struct LargestMove {
  LargestMove(const Discretisation& mesh, const Points& move);

  int body = 0;
  double share = 0;  ///< Of its diagonal.
};

}  // namespace slipstick
