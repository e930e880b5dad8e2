#include "src/results/mode_files.h"

#include <fmt/format.h>

#include "src/results/grids.h"

namespace slipstick {

void write_modes(const std::filesystem::path& folder, const Discretisation& mesh, const Vibration& vibration,
                 const ResultFolder::Warn& warn) {
  ResultFolder files(
      folder, "modes", [](const std::string& name) { return name == "modes.csv" || name == "modes.vtu"; },
      warn);
  std::string table = "mode,frequency\n";
  for (Index i = 0; i < vibration.frequencies.size(); ++i)
    table += fmt::format("{},{}\n", i + 1, vibration.frequencies[i]);
  files.clear();
  files.write("modes.csv", table);
  files.write("modes.vtu", encode_vtu(mode_grid(mesh, vibration)));
}

}  // namespace slipstick
