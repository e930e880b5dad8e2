#include "src/results/vtk_grid.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkIntArray.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTypeInt32Array.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cstring>

namespace slipstick {
namespace {

/// VTK only reads it, so it is not copied.
vtkSmartPointer<vtkDataArray> view_of(const double* values, Index rows, Index columns) {
  auto array = vtkSmartPointer<vtkDoubleArray>::New();
  array->SetNumberOfComponents(static_cast<int>(rows));
  array->SetArray(const_cast<double*>(values), rows * columns, 1);
  return array;
}

vtkSmartPointer<vtkDataArray> integers_of(const Matrix& values) {
  auto array = vtkSmartPointer<vtkIntArray>::New();
  array->SetNumberOfComponents(static_cast<int>(values.rows()));
  array->SetNumberOfTuples(values.cols());
  std::copy_n(values.data(), values.size(), array->GetPointer(0));
  return array;
}

/// VTK writes a name into its XML as it is.
std::string escaped(const std::string& name) {
  std::string text;
  for (const char c : name)
    text += std::strchr("&<>\"", c) != nullptr ? "&#" + std::to_string(int{c}) + ";" : std::string(1, c);
  return text;
}

void add_fields(const std::vector<Field>& fields, vtkDataSetAttributes& data) {
  for (const auto& [name, values, whole] : fields) {
    const auto array = whole ? integers_of(values) : view_of(values.data(), values.rows(), values.cols());
    array->SetName(escaped(name).c_str());
    data.AddArray(array);
  }
}

void set_cells(const Grid& grid, vtkUnstructuredGrid& data) {
  const vtkNew<vtkTypeInt32Array> offsets;
  const vtkNew<vtkTypeInt32Array> corners;
  const vtkNew<vtkUnsignedCharArray> types;
  offsets->InsertNextValue(0);
  const auto add_block = [&](VTKCellType type, const int* nodes, int each, vtkIdType count) {
    auto end = static_cast<int>(corners->GetNumberOfValues());
    std::copy_n(nodes, each * count, corners->WritePointer(end, each * count));
    std::generate_n(offsets->WritePointer(offsets->GetNumberOfValues(), count), count,
                    [&] { return end += each; });
    std::fill_n(types->WritePointer(types->GetNumberOfValues(), count), count, type);
  };
  const auto add = [&]<std::size_t n>(VTKCellType type, const std::vector<std::array<int, n>>& cells) {
    if (!cells.empty()) add_block(type, cells.front().data(), n, std::ssize(cells));
  };
  for (const Eigen::MatrixXi& block : grid.volumes) {
    add_block(block.rows() == std::tuple_size_v<Tet> ? VTK_TETRA : VTK_QUADRATIC_TETRA, block.data(),
              static_cast<int>(block.rows()), block.cols());
  }
  add(VTK_TRIANGLE, grid.triangles);
  add(VTK_LINE, grid.lines);
  add(VTK_VERTEX, grid.dots);
  // meshio cannot read a grid without cells, such as a frame without contacts. It takes a polygon without
  // corners.
  if (types->GetNumberOfValues() == 0) {
    offsets->InsertNextValue(0);
    types->InsertNextValue(VTK_POLYGON);
  }
  const vtkNew<vtkCellArray> cells;
  cells->SetData(offsets, corners);
  data.SetCells(types, cells);
}

}  // namespace

vtkSmartPointer<vtkUnstructuredGrid> view_as_vtk(const Grid& grid) {
  auto data = vtkSmartPointer<vtkUnstructuredGrid>::New();
  const vtkNew<vtkPoints> points;
  points->SetData(view_of(grid.points.data(), 3, grid.points.cols()));
  data->SetPoints(points);
  set_cells(grid, *data);
  add_fields(grid.point_fields, *data->GetPointData());
  add_fields(grid.cell_fields, *data->GetCellData());
  return data;
}

}  // namespace slipstick
