#include "src/results/vtu.h"

#include <slipstick/errors.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkIntArray.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <algorithm>

namespace slipstick {
namespace {

template <class Array, class Values>
vtkSmartPointer<vtkDataArray> copy_of(const Values& values) {
  auto array = vtkSmartPointer<Array>::New();
  array->SetNumberOfComponents(static_cast<int>(values.rows()));
  array->SetNumberOfTuples(values.cols());
  std::copy_n(values.data(), values.size(), array->GetPointer(0));
  return array;
}

void add_fields(const std::vector<Field>& fields, vtkDataSetAttributes& data) {
  for (const Field& field : fields) {
    const auto array =
        field.whole ? copy_of<vtkIntArray>(field.values) : copy_of<vtkDoubleArray>(field.values);
    array->SetName(field.name.c_str());
    data.AddArray(array);
  }
}

template <std::size_t n>
void add_cells(VTKCellType type, const std::vector<std::array<int, n>>& cells, vtkUnstructuredGrid& grid) {
  for (const std::array<int, n>& cell : cells) {
    std::array<vtkIdType, n> ids{};
    std::ranges::copy(cell, ids.begin());
    grid.InsertNextCell(type, n, ids.data());
  }
}

}  // namespace

std::string encode_vtu(const Grid& grid) {
  const vtkNew<vtkUnstructuredGrid> data;
  const vtkNew<vtkPoints> points;
  points->SetData(copy_of<vtkDoubleArray>(grid.points));
  data->SetPoints(points);
  data->AllocateEstimate(std::ssize(grid.tets) + std::ssize(grid.triangles) + std::ssize(grid.dots) + 1, 4);
  data->GetCells()->Use32BitStorage();
  add_cells(VTK_TETRA, grid.tets, *data);
  add_cells(VTK_TRIANGLE, grid.triangles, *data);
  add_cells(VTK_VERTEX, grid.dots, *data);
  add_fields(grid.point_fields, *data->GetPointData());
  add_fields(grid.cell_fields, *data->GetCellData());

  // VTK's own file output reports a full disk as success, so the caller stores the bytes.
  // Doubles hardly compress, and meshio can mix up the offsets of raw appended arrays.
  const vtkNew<vtkXMLUnstructuredGridWriter> writer;
  writer->SetInputData(data);
  writer->SetDataModeToBinary();
  writer->SetCompressorTypeToNone();
  writer->SetHeaderTypeToUInt64();
  writer->WriteToOutputStringOn();
  if (writer->Write() == 0 || writer->GetErrorCode() != 0) {
    throw WriteError("VTK", "cannot encode a grid", "Free some memory, or set output.fps = 0.");
  }
  return writer->GetOutputString();
}

}  // namespace slipstick
