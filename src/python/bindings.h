#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/eigen/sparse.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "src/run/running_scene.h"

// The private module under the package. Arrays have a column for each node, and the package turns them.
namespace slipstick::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// What a user's Python function has raised. It is no std::exception, so that no study takes it for a run
/// that failed, and it reaches the caller as it was.
struct Raised {
  std::shared_ptr<nb::python_error> error;
};

using Fields = std::vector<std::pair<std::string, Matrix>>;

/// The bodies as a frame shows them: the points, the blocks of cells, and the fields on each.
using FrameArrays = std::tuple<Points, std::vector<Eigen::MatrixXi>, Fields, Fields>;
FrameArrays frame_of(const RunningScene& running);

void bind_extensions(nb::module_& module);
void bind_studies(nb::module_& module);
void bind_simulations(nb::module_& module);

}  // namespace slipstick::python
