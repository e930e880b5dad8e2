#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <unordered_map>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

struct ElementType {
  int nodes;
  bool is_tet;
};

class GmshReader {
 public:
  explicit GmshReader(const std::filesystem::path& path) : in_(path) {}

  TetMesh read() {
    while (!in_.at_end()) {
      const std::string section(in_.word());
      if (!section.starts_with('$') ||
          (version_ == 0 && section != "$MeshFormat" && section != "$Comments")) {
        in_.fail("expected a Gmsh section such as $MeshFormat",
                 "Export the mesh in Gmsh's format 2.2 or 4.1.");
      }
      const std::string end = "$End" + section.substr(1);
      if (section == "$MeshFormat") {
        read_format();
      } else if (section == "$Nodes") {
        version_ < 4 ? read_nodes_2() : read_nodes_4();
      } else if (section == "$Elements") {
        version_ < 4 ? read_elements_2() : read_elements_4();
      } else {
        in_.skip_bytes(in_.rest().find(end));
      }
      in_.expect(end);
    }
    if (tets_.empty()) {
      in_.fail("the file holds no tetrahedra",
               "Mesh the volume (gmsh -3). If there are physical groups, one must hold the volume.");
    }
    return {to_points(vertices_), std::move(tets_)};
  }

 private:
  long small() { return binary_ ? in_.binary<std::int32_t>() : in_.integer(); }
  long large() { return binary_ ? in_.binary<std::int64_t>() : in_.integer(); }
  double real() { return binary_ ? in_.finite(in_.binary<double>()) : in_.real(); }

  void read_format() {
    version_ = in_.real();
    if ((version_ < 2 || version_ >= 3) && version_ != 4.1) {
      in_.fail(fmt::format("Gmsh format {} is not supported", version_),
               "Export the mesh in format 2.2 or 4.1.");
    }
    binary_ = in_.integer() != 0;
    const long word_size = in_.integer();
    if (!binary_) return;
    in_.skip_line();
    if (word_size != 8 || small() != 1) {
      in_.fail("the binary data is not 64-bit little-endian", "Export the mesh as text.");
    }
  }

  void read_node(long tag) {
    if (!index_of_tag_.emplace(tag, static_cast<int>(vertices_.size())).second) {
      in_.fail(fmt::format("node {} is defined twice", tag));
    }
    vertices_.push_back(binary_ ? Vector3{{real(), real(), real()}} : in_.point());
  }

  void read_nodes_2() {
    const long count = in_.plausible(in_.integer());
    in_.skip_line();
    for (long i = 0; i < count; ++i) read_node(small());
  }

  /// The number of blocks in a section of format 4.1. Its totals and tag range are not needed.
  long read_block_count() {
    in_.skip_line();
    const long blocks = in_.plausible(large());
    for (int i = 0; i < 3; ++i) large();
    return blocks;
  }

  void read_nodes_4() {
    for (long block = read_block_count(); block > 0; --block) {
      const long dimension = small();
      small();
      const long parameters = small() != 0 ? dimension : 0;
      std::vector<long> tags(in_.plausible(large()));
      for (long& tag : tags) tag = large();
      for (const long tag : tags) {
        read_node(tag);
        for (long i = 0; i < parameters; ++i) real();
      }
    }
  }

  /// Points, lines and surface elements are read past. Other volume elements would leave holes.
  ElementType element_type(long code) const {
    static const std::map<long, int> tets{{4, 4}, {11, 10}, {29, 20}, {30, 35}, {31, 56}};
    static const std::map<long, int> lower{{15, 1},  {1, 2},   {8, 3},  {26, 4},  {27, 5},  {28, 6},
                                           {2, 3},   {9, 6},   {20, 9}, {21, 10}, {22, 12}, {23, 15},
                                           {24, 15}, {25, 21}, {3, 4},  {10, 9},  {16, 8}};
    if (tets.contains(code)) return {tets.at(code), true};
    if (lower.contains(code)) return {lower.at(code), false};
    in_.fail(fmt::format("Gmsh element type {} is not a tetrahedron", code),
             "Mesh the volume with tetrahedra only, without hexahedra, prisms or pyramids.");
  }

  void read_element(const ElementType& type) {
    Tet tet{};
    for (int i = 0; i < type.nodes; ++i) {
      const long tag = version_ < 4 ? small() : large();
      if (!type.is_tet || i >= 4) continue;
      const auto found = index_of_tag_.find(tag);
      if (found == index_of_tag_.end())
        in_.fail(fmt::format("an element uses node {}, which is not defined", tag));
      tet[i] = found->second;
    }
    if (type.is_tet) tets_.push_back(tet);
  }

  void read_elements_2() {
    long left = in_.plausible(in_.integer());
    in_.skip_line();
    while (left > 0) {
      // Binary elements come in runs under one header; in text each has its own, after its number.
      if (!binary_) small();
      const ElementType type = element_type(small());
      const long run = binary_ ? in_.plausible(small()) : 1;
      const long labels = in_.plausible(small()) + (binary_ ? 1 : 0);
      for (long i = 0; i < run; ++i) {
        for (long label = 0; label < labels; ++label) small();
        read_element(type);
      }
      left -= run;
    }
  }

  void read_elements_4() {
    for (long block = read_block_count(); block > 0; --block) {
      small();
      small();
      const ElementType type = element_type(small());
      for (long left = in_.plausible(large()); left > 0; --left) {
        large();
        read_element(type);
      }
    }
  }

  Scanner in_;
  double version_ = 0;
  bool binary_ = false;
  std::unordered_map<long, int> index_of_tag_;
  std::vector<Vector3> vertices_;
  std::vector<Tet> tets_;
};

}  // namespace

TetMesh read_gmsh(const std::filesystem::path& path) { return GmshReader(path).read(); }

}  // namespace slipstick
