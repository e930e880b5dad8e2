#include "src/results/plot.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace slipstick {
namespace {

bool run_gnuplot(const std::filesystem::path& folder, std::string script) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  std::string program = "gnuplot";
  const std::array<char*, 3> words{program.data(), script.data(), nullptr};
  pid_t child = 0;
  const bool started = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return started && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

void write_figure(ResultFolder& folder, const std::string& name, const std::vector<Panel>& panels,
                  Notes& notes) {
  const std::string script = gnuplot_script(name, panels);
  if (script.empty()) return;
  folder.write(name + ".gp", script);
  const std::filesystem::path picture = folder.claim(name + ".png");
  if (run_gnuplot(picture.parent_path(), name + ".gp")) return;
  notes.push_back(fmt::format("gnuplot is missing or failed, so {} was not drawn. Its script is beside it",
                              picture.string()));
}

}  // namespace slipstick
