#include <slipstick/errors.h>
#include <unistd.h>

#include "src/cli/command.h"
#include "src/system/linux.h"

namespace slipstick::cli {
namespace {

std::vector<Option> with_looks(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"colour", "WHAT", "body (the default), stress or contact."},
                  {"wireframe", "", "Draws the triangles' edges."},
                  {"springs", "", "Draws the springs."},
                  {"forces", "", "Draws arrows for the contact forces."},
                  {"camera", "TURN,RISE", "Degrees about y from the z axis, and upwards. By default 30,20."},
                  {"size", "WIDTHxHEIGHT", "In pixels; of each picture in a strip."}});
  return options;
}

/// Replaces this process. It returns only if there is no such program.
void become(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
}

}  // namespace

Command view_command() {
  return {
      "view",
      "SCENE|RESULTS",
      "Runs a scene in a window, where the mouse can pull it, or plays results.",
      with_looks({{"set", "KEY=VALUE", "Changes a parameter or a scene key. May be repeated.", '\0', true},
                  {"threads", "N", "By default all cores."},
                  {"fps", "N", "The most pictures in a second: 60 (the default) or 120."},
                  {"paused", "", "Starts paused."}}),
      nullptr,
      false};
}

Command render_command() {
  return {"render",
          "RESULTS",
          "Draws results as a PNG, a strip of frames, a GIF or an MP4.",
          with_looks({{"output", "FILE", "Ends in .png, .gif or .mp4. By default RESULTS/render.png.", 'o'},
                      {"time", "TIME", "For a PNG, the frame nearest to this. By default the last."},
                      {"strip", "N", "For a PNG, this many frames side by side, from the first to --time."}}),
          nullptr,
          false};
}

void hand_over_to_viewer(const std::vector<std::string>& words) {
  const std::string name = "slipstick-view";
  for (const std::string& program : {(own_program().parent_path() / name).string(), name}) {
    std::vector<std::string> command{program};
    command.insert(command.end(), words.begin(), words.end());
    become(std::move(command));
  }
  throw InputError(
      words.front(), name + " is neither beside this program nor on the PATH",
      "The Python wheel has no viewer. Use the launcher ./slipstick, or open frames.pvd in ParaView.");
}

}  // namespace slipstick::cli
