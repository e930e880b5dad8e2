#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

struct Section {
  std::string_view keyword;
  long code;                        ///< In a binary file.
  std::optional<ElementType> type;  ///< None if it is not supported.
};

const std::vector<Section>& sections() {
  using enum CellKind;
  static const std::vector<Section> all{{"edges", 5, {{line, 2}}},
                                        {"edgesp2", 25, {{line, 2, 3}}},
                                        {"edgesp3", 92, {}},
                                        {"edgesp4", 93, {}},
                                        {"triangles", 6, {{polygon, 3}}},
                                        {"trianglesp2", 24, {{polygon, 3, 6}}},
                                        {"trianglesp3", 90, {}},
                                        {"trianglesp4", 91, {}},
                                        {"quadrilaterals", 7, {{polygon, 4}}},
                                        {"quadrilateralsq2", 27, {{polygon, 4, 9}}},
                                        {"quadrilateralsq3", 88, {}},
                                        {"quadrilateralsq4", 89, {}},
                                        {"tetrahedra", 8, {{volume, 4}}},
                                        {"tetrahedrap2", 30, {{volume, 4, 10}}},
                                        {"tetrahedrap3", 96, {}},
                                        {"tetrahedrap4", 97, {}},
                                        {"prisms", 9, {{volume, 6}}},
                                        {"pentahedra", 9, {{volume, 6}}},
                                        {"prismsp2", 86, {{volume, 6, 18}}},
                                        {"prismsp3", 102, {}},
                                        {"prismsp4", 103, {}},
                                        {"hexahedra", 10, {{volume, 8}}},
                                        {"hexaedra", 10, {{volume, 8}}},
                                        {"hexahedraq2", 33, {{volume, 8, 27}}},
                                        {"hexahedraq3", 98, {}},
                                        {"hexahedraq4", 99, {}},
                                        {"pyramids", 49, {{volume, 5}}},
                                        {"pyramidsp2", 87, {{volume, 5, 14}}},
                                        {"pyramidsp3", 100, {}},
                                        {"pyramidsp4", 101, {}},
                                        {"polyhedra", 46, {}},
                                        {"polygons", 47, {}}};
  return all;
}

bool starts_with_letter(std::string_view word) {
  return !word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) != 0;
}

/// Whether a keyword's section describes the elements that there are, and adds none.
bool is_annotation(const std::string& keyword) {
  constexpr std::array parts{"required", "corners", "ridges",    "normal",     "tangent",    "ordering",
                             "geometr",  "solat",   "subdomain", "identifier", "boundingbox"};
  return std::ranges::any_of(parts,
                             [&](const char* part) { return keyword.find(part) != std::string::npos; });
}

class MeditReader {
 public:
  MeditReader(Scanner& in, MeshBuilder& mesh) : in_(in), mesh_(mesh) {}

  void read_text() {
    in_.expect("MeshVersionFormatted");
    in_.integer();
    while (!in_.at_end()) {
      const std::string keyword = lower_case(in_.word());
      if (keyword == "end") return;
      const auto section = std::ranges::find(sections(), keyword, &Section::keyword);
      if (keyword == "dimension") {
        set_dimension(in_.integer());
      } else if (keyword == "vertices") {
        read_vertices();
      } else if (section != sections().end()) {
        read_elements(*section);
      } else {
        skip_section(keyword);
      }
      if (!in_.at_end() && !starts_with_letter(in_.peek())) {
        in_.fail(fmt::format("the section '{}' holds more numbers than its count and its kind allow",
                             printable(keyword)),
                 "Elements of a higher order need a keyword such as TetrahedraP2. Or export a linear mesh.");
      }
    }
    // Some programs leave the last keyword out, but the tetrahedra come last.
    if (!mesh_.has(CellKind::volume)) in_.fail_truncated();
  }

  void read_binary() {
    if (in_.binary_integer(int32) != 1) in_.set_byte_order(std::endian::big);
    version_ = in_.binary_integer(int32);
    if (version_ < 1 || version_ > 4) in_.fail("this is no MEDIT file of version 1 to 4");
    constexpr long dimension = 3;
    constexpr long vertices = 4;
    constexpr long end = 54;
    for (long code = in_.binary_integer(int32); code != end; code = in_.binary_integer(int32)) {
      const long next = in_.binary_integer(version_ < 3 ? int32 : int64);
      if (code == dimension) set_dimension(in_.binary_integer(int32));
      if (code == vertices) read_vertices();
      const auto section = std::ranges::find(sections(), code, &Section::code);
      if (section != sections().end()) read_elements(*section);
      if (next == 0) return;
      if (next < static_cast<long>(in_.position())) in_.fail("this section runs into the next one");
      in_.seek(next);
    }
  }

 private:
  long integer() { return version_ == 0 ? in_.integer() : in_.binary_integer(version_ < 4 ? int32 : int64); }
  double real() { return version_ == 0 ? in_.real() : in_.binary(version_ < 2 ? float32 : float64); }

  void skip_section(const std::string& keyword) {
    if (!is_annotation(keyword) && mesh_.notes.size() < 10)
      mesh_.notes.push_back(fmt::format("the section '{}' is not read", printable(keyword)));
    while (!in_.at_end() && !starts_with_letter(in_.peek())) in_.word();
  }

  void set_dimension(long dimension) {
    if (dimension != 2 && dimension != 3) in_.fail(fmt::format("the dimension is {}", dimension));
    dimension_ = dimension;
  }

  void read_vertices() {
    for (long left = in_.plausible(integer(), 6); left > 0; --left) {
      Vector3 point = Vector3::Zero();
      for (Index axis = 0; axis < dimension_; ++axis) point[axis] = real();
      const int vertex = mesh_.add_vertex(point);
      if (const long reference = integer(); reference != 0)
        mesh_.group(numbered_group(CellKind::point, reference)).push_back(mesh_.add_point(vertex));
    }
  }

  void read_elements(const Section& section) {
    const long count = in_.plausible(integer(), 6);
    if (count == 0) return;
    if (!section.type) mesh_.refuse_cell(fmt::format("a mesh with {}", section.keyword));
    const ElementType& type = *section.type;
    for (long i = 0; i < count; ++i) {
      ElementNodes nodes{};
      for (int k = 0; k < type.nodes; ++k) {
        const int vertex = mesh_.vertex_numbered(integer(), mesh_.vertex_count(), 1);
        if (k < type.kept()) nodes.at(k) = vertex;
      }
      const int cell = mesh_.add_element(type, nodes);
      mesh_.group(numbered_group(type.kind, integer())).push_back(cell);
    }
  }

  Scanner& in_;
  MeshBuilder& mesh_;
  long version_ = 0;  ///< Of a binary file.
  long dimension_ = 3;
};

}  // namespace

void read_medit(const std::filesystem::path& path, MeshBuilder& mesh) {
  Scanner& in = mesh.open(path, {.comment = '#'});
  MeditReader reader(in, mesh);
  in.rest().substr(0, 4).find('\0') != std::string_view::npos ? reader.read_binary() : reader.read_text();
}

}  // namespace slipstick
