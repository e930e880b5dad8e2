#include <vtkObject.h>

#include "src/viewer/commands.h"

int main(int argc, char** argv) {
  using namespace slipstick;
  // Failures are reported as the other commands report them.
  vtkObject::GlobalWarningDisplayOff();
  std::vector commands{cli::view_command(), cli::render_command()};
  commands[0].run = viewer::view;
  commands[1].run = viewer::render;
  return cli::run_commands(commands, argc, argv);
}
