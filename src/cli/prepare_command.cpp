#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/realtime/prepare.h"
#include "src/results/folder.h"
#include "src/run/running_scene.h"

namespace slipstick::cli {
namespace {

constexpr const char* prepared_name = "prepared.bin";

Exit write_prepared(const Arguments& arguments) {
  SceneSpec scene = load_scene(arguments.operand, arguments.all("set"));
  if (!scene.realtime)
    throw InputError(scene.source, "only a scene for the real-time solver can be prepared",
                     "Add [realtime].");
  // The file suits every device, and the scene's own may be on another machine.
  scene.realtime->device = "cpu";
  const RunningScene running(std::move(scene));
  const Notes& warnings = running.scene_warnings();
  std::ranges::for_each(warnings, print_warning);

  const particles::PreparedRun prepared = particles::prepare_run(running.model(), running.state());
  ResultFolder folder(
      arguments.output(running.scene().name), "prepare",
      [](const std::string& name) { return name == prepared_name; }, print_warning);
  folder.write(prepared_name, particles::encode_prepared(prepared));
  const std::string file = folder.path(prepared_name).string();
  const int count = prepared.scene.parameters.count;
  const std::size_t steps = prepared.steps.size();
  print_result(
      arguments,
      {{"status", "ok"}, {"file", file}, {"particles", count}, {"steps", steps}, {"warnings", warnings}},
      fmt::format("Wrote {} particles and {} steps to {}\n", count, steps, file));
  return Exit::done;
}

}  // namespace

Command prepare_command() {
  return {
      "prepare", "SCENE", "Writes a real-time scene as a file for the device benchmark.", {}, write_prepared};
}

}  // namespace slipstick::cli
