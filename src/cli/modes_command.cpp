#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/diagnostics/advice.h"
#include "src/model/discretise.h"
#include "src/results/mode_files.h"
#include "src/step/initial_state.h"

namespace slipstick::cli {
namespace {

Exit find_modes(const Arguments& arguments) {
  const int count = arguments.count("count", 10);
  SceneSpec scene = load_scene(arguments.operand, arguments.all("set"));
  // The modes are those of the given springs and mesh, which the real-time solver and remeshing would change.
  scene.realtime.reset();
  for (ClothSpec& cloth : scene.cloths) cloth.remeshing.reset();
  const Model model(scene);
  const State start = initial_state(model, discretise(model, scene.log), scene.log.notes);
  const std::filesystem::path folder = arguments.output(scene.name);
  std::ranges::for_each(scene.log.notes, print_warning);
  std::ranges::for_each(advise_on_materials(model), print_warning);
  const Vibration vibration = natural_modes(model, start, count);
  write_modes(folder, *start.mesh, vibration, print_warning);

  const std::vector<double> frequencies(vibration.frequencies.begin(), vibration.frequencies.end());
  std::string text = "mode  frequency (Hz)\n";
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    text += fmt::format("{:4}  {:.7g}{}\n", i + 1, frequencies[i], frequencies[i] == 0 ? " (rigid)" : "");
  }
  print_result(arguments, {{"status", "ok"}, {"frequencies", frequencies}},
               text + fmt::format("The shapes are in {}\n", (folder / "modes.vtu").string()));
  return Exit::done;
}

}  // namespace

Command modes_command() {
  return {"modes",
          "SCENE",
          "Finds natural frequencies and mode shapes, without contact.",
          {{"count", "N", "How many of the lowest modes. By default 10."}},
          find_modes};
}

}  // namespace slipstick::cli
