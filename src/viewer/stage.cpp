#include "src/viewer/stage.h"

#include <vtkArrowSource.h>
#include <vtkCamera.h>
#include <vtkCellData.h>
#include <vtkDataSetSurfaceFilter.h>
#include <vtkDoubleArray.h>
#include <vtkGlyph3D.h>
#include <vtkLightKit.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkPolyDataNormals.h>
#include <vtkProperty.h>
#include <vtkTextProperty.h>

#include <Eigen/Geometry>

#include "geometry/calculus/rotation.h"

namespace slipstick::viewer {
namespace {

// Okabe and Ito's colours, which stay apart for the colour-blind, a little lighter.
const std::vector<Vector3> body_colours{
    {0.30, 0.62, 0.90}, {0.95, 0.66, 0.20}, {0.15, 0.70, 0.54}, {0.85, 0.52, 0.70}, {0.94, 0.89, 0.35}};
const std::vector<Vector3> state_colours{{0.96, 0.92, 0.62}, {0.0, 0.45, 0.75}, {0.90, 0.40, 0.05}};
const std::vector<Vector3> stress_colours{
    {0.20, 0.35, 0.70}, {0.25, 0.70, 0.70}, {0.98, 0.90, 0.30}, {0.85, 0.20, 0.10}};

constexpr double view_angle = 25;
constexpr vtkIdType most_arrows = 2000;

vtkPolyDataMapper& mapper_of(vtkActor& actor) { return *vtkPolyDataMapper::SafeDownCast(actor.GetMapper()); }

/// Smooth, but for its sharp edges.
vtkSmartPointer<vtkPolyData> surface_of(vtkUnstructuredGrid* grid) {
  const vtkNew<vtkDataSetSurfaceFilter> surface;
  surface->SetInputData(grid);
  const vtkNew<vtkPolyDataNormals> normals;
  normals->SetInputConnection(surface->GetOutputPort());
  normals->ConsistencyOff();
  normals->SetFeatureAngle(60);
  normals->Update();
  return normals->GetOutput();
}

/// `steps` colours, along a line through the given ones.
vtkSmartPointer<vtkLookupTable> table_of(const std::vector<Vector3>& colours, int steps) {
  auto table = vtkSmartPointer<vtkLookupTable>::New();
  table->SetNumberOfTableValues(steps);
  for (int k = 0; k < steps; ++k) {
    const double place = k * static_cast<double>(colours.size() - 1) / (steps - 1);
    const auto low = std::min(static_cast<std::size_t>(place), colours.size() - 2);
    const Vector3 colour =
        colours[low] + (place - static_cast<double>(low)) * (colours[low + 1] - colours[low]);
    table->SetTableValue(k, colour[0], colour[1], colour[2]);
  }
  return table;
}

void write_plainly(vtkTextProperty& text, int size) {
  text.SetColor(0.15, 0.17, 0.2);
  text.SetFontSize(size);
  text.BoldOff();
  text.ItalicOff();
  text.ShadowOff();
}

}  // namespace

void Extent::add(const Shot& shot) {
  const Points own = points_of(*shot.bodies);
  for (Index i = 0; i < own.cols(); i += 1 + own.cols() / 2000) points.emplace_back(own.col(i));
  // A floor is drawn far wider than what happens on it.
  const Points around = shot.obstacles != nullptr ? points_of(*shot.obstacles) : Points();
  const Vector3 centre = own.rowwise().mean();
  for (const auto& point : around.colwise()) {
    if ((point - centre).norm() < 0.75 * diagonal(own)) points.emplace_back(point);
  }
  vtkDataArray& array = *shot.bodies->GetCellData()->GetArray("von_mises");
  std::vector<double> stresses(array.GetNumberOfTuples());
  for (std::size_t cell = 0; cell < stresses.size(); ++cell)
    stresses[cell] = array.GetTuple1(static_cast<vtkIdType>(cell));
  const auto high = stresses.begin() + std::ssize(stresses) * 99 / 100;
  std::ranges::nth_element(stresses, high);
  stress = std::max(stress, *high);
  force = std::max(force, shot.bodies->GetPointData()->GetArray("contact_force")->GetMaxNorm());
}

Stage::Stage(const Looks& looks, bool is_on_screen) {
  window_->SetOffScreenRendering(is_on_screen ? 0 : 1);
  window_->SetSize(looks.size[0], looks.size[1]);
  window_->SetWindowName("Slipstick");
  window_->SetMultiSamples(is_on_screen ? 0 : 4);
  window_->AddRenderer(renderer_);
  renderer_->SetBackground(1, 1, 1);
  const vtkNew<vtkLightKit> lights;
  lights->SetKeyLightWarmth(0.52);
  lights->SetKeyLightIntensity(0.85);
  lights->AddLightsToRenderer(renderer_);
  for (vtkActor* actor : {bodies_.Get(), obstacles_.Get(), springs_.Get(), arrows_.Get()}) {
    const vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputData(vtkNew<vtkPolyData>());
    mapper->ScalarVisibilityOff();
    actor->SetMapper(mapper);
    actor->GetProperty()->SetAmbient(0.12);
    actor->SetPickable(actor == bodies_ ? 1 : 0);
    renderer_->AddActor(actor);
  }
  bodies_->GetProperty()->SetSpecular(0.12);
  bodies_->GetProperty()->SetSpecularPower(20);
  bodies_->GetProperty()->SetEdgeColor(0.08, 0.14, 0.24);
  obstacles_->GetProperty()->SetColor(0.82, 0.82, 0.8);
  obstacles_->GetProperty()->SetLineWidth(3);
  obstacles_->GetProperty()->SetPointSize(7);
  springs_->GetProperty()->SetColor(0.1, 0.15, 0.3);
  springs_->GetProperty()->LightingOff();
  arrows_->GetProperty()->SetColor(0.85, 0.15, 0.15);
  vtkMapper::SetResolveCoincidentTopologyToPolygonOffset();

  const int letters = std::clamp(looks.size[1] / 40, 12, 40);
  legend_->UnconstrainedFontSizeOn();
  legend_->SetBarRatio(0.2);
  legend_->SetVerticalTitleSeparation(letters);
  legend_->SetTextPad(3);
  for (vtkTextProperty* text : {legend_->GetTitleTextProperty(), legend_->GetLabelTextProperty(),
                                legend_->GetAnnotationTextProperty(), caption_->GetTextProperty()})
    write_plainly(*text, letters);
  caption_->SetPosition(10, 8);
  renderer_->AddViewProp(legend_);
  renderer_->AddViewProp(caption_);
}

void Stage::aim(const Extent& extent, const std::array<double, 2>& degrees) {
  const Matrix3 axes = rotation_about(Vector3::UnitY(), degrees[0] * degree) *
                       rotation_about(Vector3::UnitX(), -degrees[1] * degree);
  const Points seen = axes.transpose() * to_points(extent.points);
  const Vector3 middle = (seen.rowwise().minCoeff() + seen.rowwise().maxCoeff()) / 2;
  size_ = diagonal(seen);
  // The nearest place from which every point is within the picture, with a margin for the caption and the
  // legend.
  const int* pixels = window_->GetSize();
  const double upwards = 0.86 * std::tan(view_angle * degree / 2);
  const double legend = legend_->GetVisibility() != 0 ? std::min(0.5, 6 * letter_share()) : 0;
  const double sideways = upwards * pixels[0] / pixels[1] * (1 - legend);
  double distance = 0;
  for (const auto& point : seen.colwise()) {
    const Vector3 own = point - middle;
    distance =
        std::max(distance, own.z() + std::max(std::abs(own.x()) / sideways, std::abs(own.y()) / upwards));
  }
  vtkCamera& camera = *renderer_->GetActiveCamera();
  camera.SetViewAngle(view_angle);
  camera.SetWindowCenter(legend, 0);
  camera.SetFocalPoint(Vector3(axes * middle).data());
  camera.SetPosition(Vector3(axes * middle + distance * axes.col(2)).data());
  camera.SetViewUp(axes.col(1).data());
  renderer_->ResetCameraClippingRange();
}

double Stage::letter_share() const {
  return static_cast<double>(caption_->GetTextProperty()->GetFontSize()) / window_->GetSize()[0];
}

void Stage::colour_bodies(Colouring colouring, double stress) {
  vtkPolyDataMapper& mapper = mapper_of(*bodies_);
  const bool is_stress = colouring == Colouring::stress;
  const bool is_contact = colouring == Colouring::contact;
  const std::vector<Vector3>& colours = is_stress    ? stress_colours
                                        : is_contact ? state_colours
                                                     : body_colours;
  const vtkSmartPointer<vtkLookupTable> table =
      table_of(colours, is_stress ? 256 : static_cast<int>(colours.size()));
  table->SetRange(0, stress > 0 ? stress : 1);
  table->SetIndexedLookup(is_stress ? 0 : 1);
  constexpr std::array states{"free", "sticking", "sliding"};
  const auto bodies = static_cast<int>(mapper.GetInput()->GetCellData()->GetArray("body")->GetRange()[1]) + 1;
  for (int k = 0; !is_stress && k < (is_contact ? 3 : bodies); ++k)
    table->SetAnnotation(vtkVariant(k), is_contact ? states.at(k) : "");
  mapper.SetScalarMode(is_contact ? VTK_SCALAR_MODE_USE_POINT_FIELD_DATA
                                  : VTK_SCALAR_MODE_USE_CELL_FIELD_DATA);
  mapper.SelectColorArray(is_stress ? "von_mises" : is_contact ? "contact_state" : "body");
  mapper.SetColorModeToMapScalars();
  mapper.SetLookupTable(table);
  mapper.UseLookupTableScalarRangeOn();
  mapper.ScalarVisibilityOn();
  legend_->SetLookupTable(table);
  legend_->SetTitle(is_stress ? "Stress (Pa)" : "Contact");
  legend_->SetLabelFormat(stress >= 1e3 && stress < 1e6 ? "%.0f" : "%.3g");
  // Names are written on the other side than numbers would be.
  legend_->SetTextPosition(is_contact ? vtkScalarBarActor::PrecedeScalarBar
                                      : vtkScalarBarActor::SucceedScalarBar);
  legend_->SetPosition(1 - (is_contact ? 9.5 : 6.5) * letter_share(), 0.2);
  legend_->SetPosition2((is_contact ? 4.5 : 6) * letter_share(), 0.6);
  legend_->SetVisibility(is_stress || is_contact ? 1 : 0);
}

void Stage::show_forces(const Shot& shot, double greatest) {
  vtkDataArray& forces = *shot.bodies->GetPointData()->GetArray("contact_force");
  std::vector<vtkIdType> pressed;
  for (vtkIdType i = 0; i < forces.GetNumberOfTuples(); ++i) {
    if (Vector3::Map(forces.GetTuple3(i)).norm() > 1e-3 * greatest) pressed.push_back(i);
  }
  const vtkNew<vtkPoints> feet;
  const vtkNew<vtkDoubleArray> vectors;
  vectors->SetNumberOfComponents(3);
  for (std::size_t k = 0; k < pressed.size(); k += 1 + pressed.size() / most_arrows) {
    feet->InsertNextPoint(shot.bodies->GetPoint(pressed[k]));
    vectors->InsertNextTuple(forces.GetTuple3(pressed[k]));
  }
  const vtkNew<vtkPolyData> places;
  places->SetPoints(feet);
  places->GetPointData()->SetVectors(vectors);
  const vtkNew<vtkArrowSource> arrow;
  const vtkNew<vtkGlyph3D> glyphs;
  glyphs->SetInputData(places);
  glyphs->SetSourceConnection(arrow->GetOutputPort());
  glyphs->SetScaleModeToScaleByVector();
  glyphs->SetScaleFactor(greatest > 0 ? 0.15 * size_ / greatest : 1);
  glyphs->Update();
  mapper_of(*arrows_).SetInputData(glyphs->GetOutput());
}

void Stage::show(const Shot& shot, vtkCellArray* springs, const Looks& looks, const Extent& extent) {
  mapper_of(*bodies_).SetInputData(surface_of(shot.bodies));
  colour_bodies(looks.colouring, extent.stress);
  bodies_->GetProperty()->SetEdgeVisibility(looks.has_wireframe ? 1 : 0);
  // The arrows push into the bodies, and would be hidden there.
  bodies_->GetProperty()->SetOpacity(looks.has_forces ? 0.55 : 1);
  if (shot.obstacles != nullptr) mapper_of(*obstacles_).SetInputData(surface_of(shot.obstacles));
  const vtkNew<vtkPolyData> lines;
  if (looks.has_springs && springs != nullptr) {
    lines->SetPoints(shot.bodies->GetPoints());
    lines->SetLines(springs);
  }
  mapper_of(*springs_).SetInputData(lines);
  arrows_->SetVisibility(looks.has_forces ? 1 : 0);
  if (looks.has_forces) show_forces(shot, extent.force);
  renderer_->ResetCameraClippingRange();
}

void Stage::set_caption(const std::string& text) { caption_->SetInput(text.c_str()); }

}  // namespace slipstick::viewer
