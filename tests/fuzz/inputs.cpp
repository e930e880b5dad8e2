// Any bytes must be read, or give an InputError. SLIPSTICK_FUZZ is the kind of input.

#include <fmt/format.h>

#include "geometry/io/scanner.h"
#include "src/results/checkpoint.h"
#include "src/run/running_scene.h"
#include "src/scene/csv.h"
#include "src/scene/keyframes.h"
#include "src/scene/migration.h"
#include "src/studies/grid.h"
#include "tests/fuzz/trial_folder.h"

using namespace slipstick;

namespace {

const testing::TrialFolder& trial_folder() {
  static const testing::TrialFolder folder;
  return folder;
}

void try_scene(std::string_view text) {
  // A scene may name any file on the machine as a mesh or as keyframes.
  if (text.find("mesh") != std::string_view::npos || text.find("keyframes") != std::string_view::npos) {
    if (text.find_first_of("/\\") != std::string_view::npos) return;
  }
  const SceneSpec scene = load_scene(trial_folder().write("a.toml", text).string());
  if (first_difference(scene.resolved, parse_scene(scene.resolved, "resolved", {}).resolved)) std::abort();
}

/// Each line is what --set or --vary would get.
void try_options(std::string_view text) {
  if (text.find_first_of("/\\") != std::string_view::npos) return;
  std::vector<std::string> lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    lines.emplace_back(text.substr(start, end - start));
  }
  const RunGrid grid(lines, text.size() % 2 == 0, {});
  find_scene("incline").parse(grid.overrides(grid.size() - 1));
}

void try_table(std::string_view text) {
  const std::filesystem::path path = trial_folder().write("a.csv", text);
  const Csv table = read_csv(path, Gaps::allowed);
  if (table.rows.empty() || table.rows.back().size() != table.header.size()) std::abort();
  keyframes_from_csv({.text = path.string()});
}

/// Behind a valid digest, or nothing would get past it.
void try_checkpoint(std::string_view body) {
  static const RunningScene running(load_scene(SLIPSTICK_SOURCE "/tests/fixtures/format-1/run/scene.toml"));
  const std::string file = fmt::format("slipstick checkpoint 1 {:016x}\n{}", Digest().add(body).value, body);
  const Checkpoint checkpoint = read_checkpoint(trial_folder().write("checkpoint", file), running.scene(),
                                                running.model(), running.state().mesh);
  run_warnings(running.model(), checkpoint.state, checkpoint.statistics);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  static const std::map<std::string, void (*)(std::string_view)> trials{
      {"toml", try_scene}, {"set", try_options}, {"csv", try_table}, {"checkpoint", try_checkpoint}};
  trials.at(testing::TrialFolder::reader())({data, size});
  return 0;
} catch (const InputError&) {
  return 0;
}
