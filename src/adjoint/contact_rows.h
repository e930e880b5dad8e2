#pragma once

#include <slipstick/contact_problem.h>

#include "contact/problem/contact.h"
#include "src/step/tape.h"
#include "src/step/workspace.h"

namespace slipstick {

/// The contact law near a solution. A contact that sticks holds three velocities. One that slides holds the
/// normal one with an impulse that leans against the slip, and damps the velocity across the slip. If its μ
/// changes with speed, it damps the slip too, which may be negatively.
struct ContactRows {
  ContactRows(const Model& model, const Discretisation& mesh, const ContactCoordinates& coordinates,
              const TapedPass& pass, double span, bool is_stabilised);

  Index size() const { return give.size(); }

  std::vector<Matrix3> frames;  ///< By contact: the normal, the slip's direction, and across it.
  SparseRows jacobian;          ///< Three rows for each frame.
  SparseRows holding;           ///< From the frames' axes to the velocities that the rows hold.
  SparseRows pushing;           ///< Likewise, to the directions of the rows' impulses.
  SparseRows held;              ///< C: `holding` times the Jacobian.
  SparseRows pushed;            ///< H: `pushing` times the Jacobian.
  Vector give;                  ///< E: a row's velocity for each impulse, 1/kg.
  Vector mass;                  ///< That a row moves, kg.

  /// Equal if the same contacts are in the same regimes.
  std::vector<std::pair<ContactKey, bool>> regimes;
};

}  // namespace slipstick
