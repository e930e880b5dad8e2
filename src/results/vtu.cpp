#include "src/results/vtu.h"

#include <slipstick/errors.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <algorithm>
#include <mutex>
#include <sstream>

#include "src/results/vtk_grid.h"

namespace slipstick {
namespace {

/// Writes into a stream of the caller's. VTK's own string output copies the whole file three times, and its
/// file output reports a full disk as success.
class StreamWriter final : public vtkXMLUnstructuredGridWriter {
 public:
  explicit StreamWriter(std::ostream& stream) {
    InitializeObjectBase();
    Stream = &stream;
  }
};

/// At least the size of the file.
std::size_t room_for(const Grid& grid) {
  Index numbers = grid.points.size() + 3 * grid.cell_count();
  for (const Eigen::MatrixXi& block : grid.volumes) numbers += (block.rows() - 4) * block.cols() / 2;
  for (const auto* fields : {&grid.point_fields, &grid.cell_fields}) {
    for (const Field& field : *fields) numbers += field.values.size() + 50;
  }
  return 8 * numbers + 4096;
}

}  // namespace

std::string encode_vtu(const Grid& grid) {
  // VTK sets up its shared objects at their first use, without a lock.
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  const vtkSmartPointer<vtkUnstructuredGrid> data = view_as_vtk(grid);

  // meshio renumbers the offsets of raw arrays in multiples of four, and can take a new one for an old one.
  // This one byte comes first, and makes the old ones odd.
  const vtkNew<vtkUnsignedCharArray> format;
  format->SetName("slipstick_format");
  format->InsertNextValue(1);
  data->GetFieldData()->AddArray(format);

  std::string bytes;
  bytes.reserve(room_for(grid));
  std::ostringstream stream(std::move(bytes));
  const auto writer = vtkSmartPointer<StreamWriter>::Take(new StreamWriter(stream));
  writer->SetInputData(data);
  writer->SetDataModeToAppended();
  writer->EncodeAppendedDataOff();
  writer->SetCompressorTypeToNone();  // Doubles hardly compress.
  writer->SetHeaderTypeToUInt64();
  if (writer->Write() == 0 || writer->GetErrorCode() != 0) {
    throw WriteError("VTK", "cannot encode a grid", "Free some memory, or set output.fps = 0.");
  }
  return std::move(stream).str();
}

}  // namespace slipstick
