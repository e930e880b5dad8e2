#include <tbb/global_control.h>
#include <vtkCell.h>
#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridReader.h>

#include "geometry/io/mesh_file.h"
#include "src/run/run.h"
#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

vtkSmartPointer<vtkUnstructuredGrid> read_grid(const std::filesystem::path& path) {
  const vtkNew<vtkXMLUnstructuredGridReader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  return reader->GetOutput();
}

TEST(Frames, HoldTheStressAndPressureOfAUniformCompression) {
  const TempFolder folder;
  // 10 N on 0.01 m², without friction.
  RunningScene running(
      parse_scene(block_scene, "", {},
                  {"world.gravity=[0, 0, 0]", "mu=0", "young=1e9", "output.formats=['vtu', 'obj']",
                   "loads.top={ body = 'block', where = 'y > 0.19', force = [0, -10, 0] }"}));
  run(running, {folder / "a"});

  const auto bodies = read_grid(folder / "a/frames/bodies_000100.vtu");
  ASSERT_EQ(bodies->GetNumberOfPoints(), 45);
  ASSERT_EQ(bodies->GetNumberOfCells(), 96);
  for (int cell = 0; cell < 96; ++cell) {
    for (int k = 0; k < 6; ++k) {
      EXPECT_NEAR(bodies->GetCellData()->GetArray("stress")->GetComponent(cell, k), k == 1 ? -1000 : 0, 0.01);
    }
    EXPECT_NEAR(bodies->GetCellData()->GetArray("von_mises")->GetTuple1(cell), 1000, 0.01);
    EXPECT_NEAR(bodies->GetCellData()->GetArray("volume_ratio")->GetTuple1(cell), 1 - 0.4e-6, 1e-10);
  }
  for (int node = 0; node < 45; ++node) {
    const double height = running.mesh().rest(1, node);
    EXPECT_NEAR(bodies->GetPoint(node)[1], height * (1 - 1e-6), 1e-11);
    EXPECT_NEAR(bodies->GetPointData()->GetArray("contact_pressure")->GetTuple1(node),
                height < 1e-9 ? 1000 : 0, 0.01);
  }
  EXPECT_EQ(read_grid(folder / "a/frames/contacts_000100.vtu")->GetNumberOfPoints(), 9);
  EXPECT_EQ(read_grid(folder / "a/frames/obstacles_000100.vtu")->GetNumberOfCells(), 2);
  EXPECT_THAT(folder.read("a/frames.pvd"),
              AllOf(HasSubstr(R"(timestep="1" part="0" name="bodies" file="frames/bodies_000100.vtu")"),
                    ::testing::EndsWith("</Collection>\n</VTKFile>\n")));

  ReadingLog log;
  const auto surface = std::get<TriangleMesh>(read_mesh(folder / "a/frames/bodies_000100.obj", log));
  double area = 0;
  for (const Triangle& face : surface.triangles) area += area_vector(surface.vertices, face).norm();
  EXPECT_NEAR(area, 0.1, 1e-6);
}

TEST(Frames, HoldQuadraticCellsWithTheirStrainTractionAndSlip) {
  const TempFolder folder;
  // It is squeezed to 90% of its height without friction, and dragged by 30 mm.
  RunningScene running(parse_scene(
      block_scene, "", {},
      {"world.gravity=[0, 0, 0]", "mu=0", "solids.block.order=2", "solids.block.box.cells=[1, 1, 1]",
       "solids.block.material={ model = 'linear', young = 1e6, poisson = 0, density = 1000 }",
       "time={ integrator = 'static', step = 0.5, duration = 1 }",
       "pins.top={ body = 'block', where = 'y > 0.19', motion.translate = ['0.03 * t', '-0.02 * t', 0] }"}));
  run(running, {folder / "a"});

  const auto bodies = read_grid(folder / "a/frames/bodies_000002.vtu");
  ASSERT_EQ(bodies->GetNumberOfPoints(), 27);
  const auto at_point = [&](const char* name, int node, int component) {
    return bodies->GetPointData()->GetArray(name)->GetComponent(node, component);
  };
  const auto position = [&](vtkIdType node) { return Vector3(Vector3::Map(bodies->GetPoint(node))); };
  for (int cell = 0; cell < 6; ++cell) {
    ASSERT_EQ(bodies->GetCellType(cell), VTK_QUADRATIC_TETRA);
    EXPECT_NEAR(bodies->GetCellData()->GetArray("strain")->GetComponent(cell, 1), std::log(0.9), 1e-8);
    for (int k = 0; k < 6; ++k) {
      vtkCell* edge = bodies->GetCell(cell)->GetEdge(k);
      EXPECT_LT(
          (position(edge->GetPointId(0)) + position(edge->GetPointId(1)) - 2 * position(edge->GetPointId(2)))
              .norm(),
          1e-8);
    }
  }
  for (int node = 0; node < 27; ++node) {
    const bool touches = position(node).y() < 1e-6;
    EXPECT_NEAR(at_point("vertex_stress", node, 1), -1e5, 0.1);
    EXPECT_NEAR(at_point("contact_traction", node, 1), touches ? 1e5 : 0, 0.1);
    EXPECT_NEAR(at_point("slip_distance", node, 0), touches ? 0.03 : 0, 1e-8);
  }
}

TEST(Frames, AreTheSameWhenASecondThreadWritesThem) {
  const TempFolder folder;
  for (const int threads : {1, 2}) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    RunningScene running(
        parse_scene(block_scene, "", {}, {"angle=40", "time.duration=0.2", "output.fps=100"}));
    run(running, {folder / std::to_string(threads)});
  }
  EXPECT_EQ(folder.read("1/frames.pvd"), folder.read("2/frames.pvd"));
  for (int step = 0; step <= 20; ++step) {
    const std::string name = fmt::format("/frames/bodies_{:06}.vtu", step);
    EXPECT_THAT(folder.read("2" + name),
                AllOf(HasSubstr("von_mises"), ::testing::Eq(folder.read("1" + name))));
  }
}

}  // namespace
}  // namespace slipstick::testing
