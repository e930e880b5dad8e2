#include <fmt/format.h>

#include <charconv>

#include "geometry/io/readers.h"
#include "geometry/io/vtk_piece.h"

namespace slipstick {
namespace {

/// The format writes a space as %20, and other signs likewise.
std::string unescaped(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    unsigned char code = 0;
    const std::string_view digits = name.substr(i + 1, 2);
    const bool is_escape = name[i] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end();
    text += is_escape ? static_cast<char>(code) : name[i];
    i += is_escape ? 2 : 0;
  }
  return text;
}

class LegacyVtkReader {
 public:
  explicit LegacyVtkReader(Scanner& in) : in_(in) {}

  VtkPiece read() {
    if (!lower_case(in_.line()).starts_with("# vtk"))
      in_.fail("this is no legacy VTK file", "If it is XML, name it .vtu.");
    in_.skip_line();
    in_.skip_line();
    is_binary_ = in_.accept("BINARY");
    if (!is_binary_) in_.expect("ASCII");
    in_.set_byte_order(std::endian::big);
    in_.expect("DATASET");
    if (!in_.accept("UNSTRUCTURED_GRID") && !in_.accept("POLYDATA")) {
      in_.fail(fmt::format("a dataset of the kind {} is not supported", printable(in_.word())),
               "Apply ParaView's Tetrahedralize or Triangulate filter, and save that.");
    }
    while (!in_.at_end()) {
      const std::string keyword = lower_case(in_.word());
      if (!read_geometry(keyword) && !read_attribute(keyword))
        in_.fail(fmt::format("expected a VTK keyword but found '{}'", printable(keyword)));
    }
    return std::move(piece_);
  }

 private:
  NumberType read_type() {
    const std::string_view name = in_.word();
    const std::optional<NumberType> type = vtk_number_type(name);
    if (!type) in_.fail(fmt::format("the type '{}' is not supported", printable(name)));
    return *type;
  }

  /// The values start on the next line.
  void start_values(long tuples, long width, std::size_t bytes_each) {
    in_.skip_line();
    if (width < 1) in_.fail(fmt::format("an array has {} components", width));
    in_.require_bytes(tuples, width * bytes_each);
  }

  std::vector<double> read_values(long tuples, long width, NumberType type) {
    start_values(tuples, width, is_binary_ ? type.size : 1);
    std::vector<double> values;
    for (long left = tuples * width; left > 0; --left)
      values.push_back(is_binary_ ? in_.binary(type) : in_.real());
    return values;
  }

  void skip_values(long tuples, long width, NumberType type) {
    start_values(tuples, width, is_binary_ ? type.size : 1);
    if (is_binary_) in_.bytes(tuples * width * type.size);
    for (long left = is_binary_ ? 0 : tuples * width; left > 0; --left) in_.word();
  }

  void read_array(std::string_view name, long tuples, long width, NumberType type) {
    if (type.is_real() || width != 1 || tuples != tuples_) return skip_values(tuples, width, type);
    piece_.labels.push_back({unescaped(name), is_of_cells_, read_values(tuples, 1, type)});
  }

  /// In binary they are packed eight to a byte, with the first at the top.
  void read_bits(std::string_view name, long tuples, long width) {
    constexpr NumberType byte{NumberType::Kind::natural, 1};
    if (!is_binary_) return read_array(name, tuples, width, byte);
    if (width < 1 || tuples < 0 || std::max(width, tuples) > max_tets)
      in_.fail("this array's size is out of range");
    const std::vector<double> bytes = read_values((tuples * width + 7) / 8, 1, byte);
    if (width != 1 || tuples != tuples_) return;
    VtkPiece::Labels& labels = piece_.labels.emplace_back(VtkPiece::Labels{unescaped(name), is_of_cells_});
    for (long i = 0; i < tuples; ++i)
      labels.values.push_back(static_cast<unsigned>(bytes[i / 8]) >> (7 - i % 8) & 1U);
  }

  void read_typed_array(std::string_view name, long tuples, long width) {
    if (!in_.accept("bit")) return read_array(name, tuples, width, read_type());
    read_bits(name, tuples, width);
  }

  /// Version 5 has offsets. Before it, each cell starts with its length.
  void read_cells() {
    const long count = in_.plausible(in_.integer());
    const long size = in_.integer();
    const auto before = static_cast<double>(piece_.connectivity.size());
    if (in_.accept("OFFSETS")) {
      const std::vector<double> offsets = read_values(count, 1, read_type());
      for (std::size_t i = 1; i < offsets.size(); ++i) piece_.ends.push_back(before + offsets[i]);
      in_.expect("CONNECTIVITY");
      const std::vector<double> nodes = read_values(size, 1, read_type());
      piece_.connectivity.insert(piece_.connectivity.end(), nodes.begin(), nodes.end());
      return;
    }
    const std::vector<double> list = read_values(size, 1, int32);
    auto next = list.begin();
    for (long cell = 0; cell < count; ++cell) {
      const long length = next != list.end() ? in_.whole(*next++) : -1;
      if (length < 0 || length > list.end() - next)
        in_.fail(fmt::format("cell {} runs past the end of the list", cell));
      piece_.connectivity.insert(piece_.connectivity.end(), next, next + length);
      piece_.ends.push_back(static_cast<double>(piece_.connectivity.size()));
      next += length;
    }
    if (next != list.end()) in_.fail("the list holds more cells than its header says");
  }

  bool read_geometry(const std::string& keyword) {
    static const std::map<std::string, double> polygonal_types{
        {"vertices", 2}, {"lines", 4}, {"triangle_strips", 6}, {"polygons", 7}};
    if (keyword == "points") {
      const long count = in_.plausible(in_.integer());
      piece_.points = read_values(count, 3, read_type());
    } else if (keyword == "cells") {
      read_cells();
    } else if (keyword == "cell_types") {
      piece_.types = read_values(in_.plausible(in_.integer()), 1, int32);
    } else if (polygonal_types.contains(keyword)) {
      read_cells();
      piece_.types.resize(piece_.ends.size(), polygonal_types.at(keyword));
    } else {
      return false;
    }
    return true;
  }

  void skip_metadata() {
    do in_.skip_line();
    while (!in_.line().empty());
  }

  /// In text, each has a line. In binary, its length comes first, in as many bytes as the first two bits say.
  void skip_strings(long count) {
    in_.skip_line();
    for (long left = in_.plausible(count); left > 0; --left) {
      if (!is_binary_) {
        in_.skip_line();
        continue;
      }
      const auto first = static_cast<unsigned char>(in_.bytes(1).front());
      std::size_t length = first & 63U;
      for (const char byte : in_.bytes((8U >> (first >> 6U)) - 1))
        length = length << 8U | static_cast<unsigned char>(byte);
      in_.bytes(length);
    }
  }

  void read_field() {
    in_.word();
    for (long left = in_.plausible(in_.integer()); left > 0; --left) {
      const std::string_view name = in_.word();
      if (name == "NULL_ARRAY") continue;
      const long width = in_.plausible(in_.integer());
      const long tuples = in_.plausible(in_.integer());
      in_.accept("string") ? skip_strings(width * tuples) : read_typed_array(name, tuples, width);
      if (in_.accept("METADATA")) skip_metadata();
    }
  }

  bool read_attribute(const std::string& keyword) {
    static const std::map<std::string, long> widths{{"vectors", 3},  {"normals", 3},    {"tensors", 9},
                                                    {"tensors6", 6}, {"global_ids", 1}, {"pedigree_ids", 1}};
    constexpr NumberType colour{NumberType::Kind::natural, 1};
    if (keyword == "point_data" || keyword == "cell_data") {
      is_of_cells_ = keyword == "cell_data";
      tuples_ = in_.integer();
    } else if (keyword == "field") {
      read_field();
    } else if (keyword == "metadata") {
      skip_metadata();
    } else if (keyword == "scalars") {
      const std::string_view name = in_.word();
      const std::optional<NumberType> type = in_.accept("bit") ? std::nullopt : std::optional(read_type());
      const long width = in_.at_line_end() ? 1 : in_.integer();
      if (in_.accept("LOOKUP_TABLE")) in_.word();
      type ? read_array(name, tuples_, width, *type) : read_bits(name, tuples_, width);
    } else if (keyword == "lookup_table") {
      in_.word();
      skip_values(in_.integer(), 4, colour);
    } else if (keyword == "color_scalars" || keyword == "texture_coordinates") {
      in_.word();
      const long width = in_.integer();
      skip_values(tuples_, width, keyword == "color_scalars" ? colour : read_type());
    } else if (widths.contains(keyword)) {
      in_.word();
      skip_values(tuples_, widths.at(keyword), read_type());
    } else {
      return false;
    }
    return true;
  }

  Scanner& in_;
  bool is_binary_ = false;
  bool is_of_cells_ = false;
  long tuples_ = -1;  ///< Of the arrays of points or cells that follow.
  VtkPiece piece_;
};

}  // namespace

void read_legacy_vtk(const std::filesystem::path& path, MeshBuilder& mesh) {
  Scanner& in = mesh.open(path);
  LegacyVtkReader(in).read().add_to(mesh, in);
}

}  // namespace slipstick
