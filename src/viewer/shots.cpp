#include "src/viewer/shots.h"

#include <slipstick/errors.h>
#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkXMLUnstructuredGridReader.h>

#include <pugixml.hpp>

#include "fem/cloth/springs.h"
#include "src/model/discretise.h"
#include "src/results/rigid_grid.h"

namespace slipstick::viewer {
namespace {

vtkSmartPointer<vtkUnstructuredGrid> read_grid(const std::filesystem::path& path) {
  const vtkNew<vtkXMLUnstructuredGridReader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  // VTK makes an empty grid of a missing or a truncated file.
  if (reader->GetErrorCode() != 0 || reader->GetOutput()->GetNumberOfCells() == 0)
    throw InputError(path.string(), "this frame is missing or damaged", "Run the scene again.");
  return reader->GetOutput();
}

}  // namespace

Points points_of(vtkUnstructuredGrid& grid) {
  Points points(3, grid.GetNumberOfPoints());
  for (Index i = 0; i < points.cols(); ++i) grid.GetPoint(i, points.col(i).data());
  return points;
}

vtkSmartPointer<vtkCellArray> springs_of(const Discretisation& mesh) {
  auto lines = vtkSmartPointer<vtkCellArray>::New();
  for (const ClothBody* cloth : mesh.cloths) {
    if (!cloth->springs) continue;
    for (const Springs::Spring& spring : cloth->springs->all())
      lines->InsertNextCell({spring.nodes[0], spring.nodes[1]});
  }
  return lines;
}

Playback::Playback(const std::filesystem::path& results)
    : folder_(results.extension() == ".pvd" ? results.parent_path() : results) {
  const std::filesystem::path index = results.extension() == ".pvd" ? results : results / "frames.pvd";
  pugi::xml_document document;
  document.load_file(index.c_str());
  for (const pugi::xml_node& entry : document.child("VTKFile").child("Collection").children("DataSet")) {
    const std::filesystem::path file = folder_ / entry.attribute("file").value();
    if (entry.attribute("part").as_int() == 0) {
      frames_.push_back({entry.attribute("timestep").as_double(), file, {}});
    } else if (!frames_.empty() && std::string_view(entry.attribute("name").value()) == "obstacles") {
      frames_.back().obstacles = file;
    }
  }
  if (frames_.empty()) {
    throw InputError(index.string(), "there are no frames to show",
                     "Name the folder of a run that had output.fps above 0, and vtu among its formats.");
  }
}

std::size_t Playback::nearest(double time) const {
  return std::ranges::min_element(frames_, {},
                                  [&](const Entry& entry) { return std::abs(entry.time - time); }) -
         frames_.begin();
}

Shot Playback::shot(std::size_t frame) const {
  const Entry& entry = frames_[frame];
  Shot shot{entry.time, read_grid(entry.bodies),
            entry.obstacles.empty() ? nullptr : read_grid(entry.obstacles)};
  if (shot.bodies->GetCellData()->GetArray("von_mises") == nullptr ||
      shot.bodies->GetPointData()->GetArray("contact_force") == nullptr)
    throw InputError(entry.bodies.string(), "this is not a frame of a Slipstick run", "Open it in ParaView.");
  return shot;
}

vtkSmartPointer<vtkCellArray> Playback::springs() const {
  const SceneSpec scene = load_scene((folder_ / "scene.toml").string());
  ReadingLog log;
  const std::shared_ptr<const Discretisation> mesh = discretise(Model(scene), log);
  if (std::ranges::any_of(scene.cloths, &ClothSpec::changes_mesh) ||
      node_of_point(*mesh, shot(0).bodies->GetNumberOfPoints() - 1) >= mesh->node_count() ||
      mesh->node_count() > shot(0).bodies->GetNumberOfPoints())
    throw InputError(scene.source, "its springs cannot be matched to the frames, whose mesh differs",
                     "Draw the wireframe instead.");
  return springs_of(*mesh);
}

}  // namespace slipstick::viewer
