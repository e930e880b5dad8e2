#include <fcntl.h>
#include <slipstick/errors.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "src/system/linux.h"
#include "src/viewer/commands.h"

namespace slipstick::viewer {
namespace {

std::optional<pid_t> start(std::vector<std::string> command, const posix_spawn_file_actions_t* actions) {
  std::vector<char*> words(command.size() + 1, nullptr);
  for (std::size_t k = 0; k < command.size(); ++k) words[k] = command[k].data();
  pid_t child = 0;
  if (posix_spawnp(&child, words.front(), actions, nullptr, words.data(), environ) != 0) return std::nullopt;
  return child;
}

/// The path of an X authority file that keeps other users out. It has no name, and lasts as long as the
/// program.
std::optional<std::string> make_authority() {
  static std::FILE* const file = std::tmpfile();
  if (file == nullptr) return std::nullopt;
  // Any host and any display. Then come the scheme and its secret, each after its length.
  using namespace std::string_literals;
  std::string entry = "\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10"s;
  std::random_device random;
  for (int k = 0; k < 16; ++k) entry += static_cast<char>(random());
  std::fwrite(entry.data(), 1, entry.size(), file);
  return std::fflush(file) == 0 ? std::optional("/dev/fd/" + std::to_string(fileno(file))) : std::nullopt;
}

/// Points DISPLAY to a new Xvfb, which ends when this program leaves it.
bool start_virtual_display() {
  const auto authority = make_authority();
  const auto ends = private_pipe();
  if (!authority || !ends) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, (*ends)[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  start({"Xvfb", "-displayfd", "1", "-auth", *authority, "-nolisten", "tcp", "-terminate", "-screen", "0",
         "640x480x24"},
        &actions);
  posix_spawn_file_actions_destroy(&actions);
  close((*ends)[1]);
  // It writes its number on a line once it listens.
  std::string name = ":";
  for (char digit = 0; read((*ends)[0], &digit, 1) == 1 && digit != '\n';) name += digit;
  close((*ends)[0]);
  setenv("DISPLAY", name.c_str(), 1);
  setenv("XAUTHORITY", authority->c_str(), 1);
  return has_display();
}

}  // namespace

void require_any_display() {
  if (has_display() || start_virtual_display()) return;
  throw InputError("render", "there is no display, and no Xvfb to stand in for one",
                   "Install the packages xvfb and libgl1-mesa-dri.");
}

std::optional<bool> run_tool(std::vector<std::string> command) {
  const std::optional<pid_t> child = start(std::move(command), nullptr);
  if (!child) return std::nullopt;
  int status = 0;
  return waitpid(*child, &status, 0) == *child && status == 0;
}

}  // namespace slipstick::viewer
