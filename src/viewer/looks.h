#pragma once

#include <array>

#include "src/cli/command.h"

namespace slipstick::viewer {

enum class Colouring { body, stress, contact };

/// How things are drawn.
struct Looks {
  /// From the options that `view` and `render` share. Throws InputError.
  Looks(const cli::Arguments& arguments, std::array<int, 2> usual_size);

  Colouring colouring = Colouring::body;
  bool has_wireframe;
  bool has_springs;
  bool has_forces;
  std::array<double, 2> camera{30, 20};  ///< Degrees about y, and upwards.
  std::array<int, 2> size;
};

}  // namespace slipstick::viewer
