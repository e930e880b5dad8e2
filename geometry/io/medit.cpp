#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

struct Section {
  std::string_view keyword;
  long code;                        ///< In a binary file.
  std::optional<ElementType> type;  ///< None for a volume element that is not supported.
};

constexpr std::array<Section, 13> sections{{{"edges", 5, {{CellKind::line, 2}}},
                                            {"edgesp2", 25, {{CellKind::line, 2, 3}}},
                                            {"triangles", 6, {{CellKind::polygon, 3}}},
                                            {"trianglesp2", 24, {{CellKind::polygon, 3, 6}}},
                                            {"quadrilaterals", 7, {{CellKind::polygon, 4}}},
                                            {"tetrahedra", 8, {{CellKind::tet, 4}}},
                                            {"tetrahedrap2", 30, {{CellKind::tet, 4, 10}}},
                                            {"prisms", 9, {}},
                                            {"pentahedra", 9, {}},
                                            {"hexahedra", 10, {}},
                                            {"hexaedra", 10, {}},
                                            {"hexahedraq2", 33, {}},
                                            {"pyramids", 49, {}}}};

class MeditReader {
 public:
  MeditReader(Scanner& in, MeshBuilder& mesh) : in_(in), mesh_(mesh) {}

  void read_text() {
    in_.expect("MeshVersionFormatted");
    in_.integer();
    while (!in_.at_end()) {
      const std::string keyword = lower_case(in_.word());
      if (keyword == "end") return;
      if (keyword == "dimension") set_dimension(in_.integer());
      if (keyword == "vertices") read_vertices();
      // The numbers of other sections pass as unknown words.
      const auto* section = std::ranges::find(sections, keyword, &Section::keyword);
      if (section != sections.end()) read_elements(*section);
    }
    // Some programs leave the last keyword out, but the tetrahedra come last.
    if (!mesh_.has(CellKind::tet)) in_.fail_truncated();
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
      const auto* section = std::ranges::find(sections, code, &Section::code);
      if (section != sections.end()) read_elements(*section);
      if (next == 0) return;
      if (next < static_cast<long>(in_.position())) in_.fail("this section runs into the next one");
      in_.seek(next);
    }
  }

 private:
  long integer() { return version_ == 0 ? in_.integer() : in_.binary_integer(version_ < 4 ? int32 : int64); }
  double real() { return version_ == 0 ? in_.real() : in_.binary(version_ < 2 ? float32 : float64); }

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
      Cell corners{};
      for (int k = 0; k < type.nodes; ++k) {
        const int vertex = mesh_.vertex_numbered(integer(), mesh_.vertex_count(), 1);
        if (k < type.corners) corners.at(k) = vertex;
      }
      const int cell = mesh_.add_cell(type.kind, std::span(corners).first(type.corners));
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
