#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

class PlyReader {
 public:
  PlyReader(Scanner& in, MeshBuilder& mesh) : in_(in), mesh_(mesh) {}

  void read() {
    read_header();
    for (const Element& element : elements_) {
      if (element.name != "vertex") continue;
      for (const char* axis : {"x", "y", "z"}) {
        if (std::ranges::count(element.properties, axis, &Property::name) != 1)
          in_.fail(fmt::format("the vertices need one property '{}'", axis));
      }
      vertex_count_ += element.count;
    }
    for (const Element& element : elements_) {
      if (element.properties.empty()) continue;
      for (long left = in_.plausible(element.count, element.properties.size()); left > 0; --left)
        read_row(element);
    }
    if (!is_binary_ && !in_.at_end())
      in_.fail("the file holds more rows than its header says", "Correct the counts there.");
  }

 private:
  struct Property {
    std::optional<NumberType> length_type;  ///< Of a list.
    NumberType type;
    std::string_view name;
  };

  struct Element {
    std::string_view name;
    long count;
    std::vector<Property> properties;
  };

  NumberType read_type() {
    using enum NumberType::Kind;
    static const std::map<std::string_view, NumberType> types{
        {"char", {whole, 1}},  {"int8", {whole, 1}},     {"uchar", {natural, 1}},  {"uint8", {natural, 1}},
        {"short", {whole, 2}}, {"int16", {whole, 2}},    {"ushort", {natural, 2}}, {"uint16", {natural, 2}},
        {"int", int32},        {"int32", int32},         {"uint", {natural, 4}},   {"uint32", {natural, 4}},
        {"int64", int64},      {"uint64", {natural, 8}}, {"float", float32},       {"float32", float32},
        {"double", float64},   {"float64", float64}};
    const std::string_view name = in_.word();
    if (!types.contains(name)) in_.fail(fmt::format("'{}' is no type of PLY", printable(name)));
    return types.at(name);
  }

  void read_header() {
    in_.expect("ply");
    for (std::string_view keyword = in_.word(); keyword != "end_header"; keyword = in_.word()) {
      if (keyword == "format") {
        const std::string_view format = in_.word();
        is_binary_ = format != "ascii";
        if (format == "binary_big_endian") in_.set_byte_order(std::endian::big);
      } else if (keyword == "element") {
        elements_.push_back({in_.word(), in_.plausible(in_.integer())});
        if (elements_.back().name == "tristrips")
          in_.fail("triangle strips are not supported", "Export the surface as faces.");
      } else if (keyword == "property" && !elements_.empty()) {
        const auto length_type = in_.accept("list") ? std::optional(read_type()) : std::nullopt;
        elements_.back().properties.push_back({length_type, read_type(), in_.word()});
      }
      in_.skip_line();
    }
    in_.skip_line();
  }

  long integer(NumberType type) { return is_binary_ ? in_.binary_integer(type) : in_.integer(); }

  void read_polygon(long length, NumberType type) {
    corners_.clear();
    for (long k = 0; k < length; ++k) corners_.push_back(mesh_.vertex_numbered(integer(type), vertex_count_));
    mesh_.add_cell(CellKind::polygon, corners_);
  }

  void read_row(const Element& element) {
    const bool is_vertex = element.name == "vertex";
    Vector3 point = Vector3::Zero();
    for (const Property& property : element.properties) {
      const long length = property.length_type ? in_.plausible(integer(*property.length_type)) : 1;
      const std::string_view name = property.name;
      if (element.name == "face" && (name == "vertex_indices" || name == "vertex_index")) {
        read_polygon(length, property.type);
      } else if (is_vertex && length == 1 && (name == "x" || name == "y" || name == "z")) {
        point[name[0] - 'x'] = is_binary_ ? in_.binary(property.type) : in_.real();
      } else {
        for (long k = 0; k < length; ++k) is_binary_ ? in_.bytes(property.type.size) : in_.word();
      }
    }
    if (is_vertex) mesh_.add_vertex(point);
    if (!is_binary_ && !in_.at_line_end()) in_.fail("this row holds more values than the header says");
  }

  Scanner& in_;
  MeshBuilder& mesh_;
  bool is_binary_ = false;
  std::vector<Element> elements_;
  long vertex_count_ = 0;
  std::vector<int> corners_;
};

}  // namespace

void read_ply(const std::filesystem::path& path, MeshBuilder& mesh) {
  PlyReader(mesh.open(path), mesh).read();
}

}  // namespace slipstick
