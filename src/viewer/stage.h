#pragma once

#include <vtkActor.h>
#include <vtkLookupTable.h>
#include <vtkNew.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkScalarBarActor.h>
#include <vtkTextActor.h>

#include "src/viewer/looks.h"
#include "src/viewer/shots.h"

namespace slipstick::viewer {

/// What the camera, the colours and the arrows must have room for.
struct Extent {
  void add(const Shot& shot);

  std::vector<Vector3> points;  ///< A sample.
  double stress = 0;            ///< Pa, without the highest hundredth.
  double force = 0;             ///< N
};

/// A window with its lights, its camera and the things in it.
class Stage {
 public:
  Stage(const Looks& looks, bool is_on_screen);

  void aim(const Extent& extent, const std::array<double, 2>& degrees);

  /// `springs` may be null. The extent scales the colours and the arrows.
  void show(const Shot& shot, vtkCellArray* springs, const Looks& looks, const Extent& extent);
  void set_caption(const std::string& text);

  vtkRenderWindow& window() { return *window_; }
  vtkRenderer& renderer() { return *renderer_; }
  vtkActor& bodies() { return *bodies_; }

 private:
  /// A letter's size over the picture's width.
  double letter_share() const;
  void colour_bodies(Colouring colouring, double stress);
  void show_forces(const Shot& shot, double greatest);

  vtkNew<vtkRenderWindow> window_;
  vtkNew<vtkRenderer> renderer_;
  vtkNew<vtkActor> bodies_;
  vtkNew<vtkActor> obstacles_;
  vtkNew<vtkActor> springs_;
  vtkNew<vtkActor> arrows_;
  vtkNew<vtkScalarBarActor> legend_;
  vtkNew<vtkTextActor> caption_;
  double size_ = 1;  ///< Of what the camera was aimed at, m.
};

}  // namespace slipstick::viewer
