#include <fmt/format.h>

#include <algorithm>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

/// The dimension and the number of an entity or a physical group.
using Label = std::pair<long, long>;

class GmshReader {
 public:
  GmshReader(Scanner& in, MeshBuilder& mesh) : in_(in), mesh_(mesh) {}

  void read() {
    if (in_.accept("$NOD")) read_format_1();
    while (!in_.at_end()) {
      const std::string section(in_.word());
      if (!section.starts_with('$') ||
          (version_ == 0 && section != "$MeshFormat" && section != "$Comments")) {
        in_.fail("expected a Gmsh section such as $MeshFormat",
                 "Export the mesh in Gmsh's format 2.2 or 4.1.");
      }
      const std::string end = "$End" + section.substr(1);
      if (!read_section(section)) in_.bytes(in_.rest().find(end));
      in_.expect(end);
    }
    name_groups();
  }

 private:
  long small() { return binary_ ? in_.binary_integer(int32) : in_.integer(); }
  long large() { return binary_ ? in_.binary_integer(size_type_) : in_.integer(); }
  double real() { return binary_ ? in_.binary(float64) : in_.real(); }

  bool read_section(const std::string& section) {
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$PhysicalNames") {
      read_names();
    } else if (section == "$Entities" || section == "$PartitionedEntities") {
      read_entities(section != "$Entities");
    } else if (section == "$Nodes") {
      version_ < 4 ? read_nodes_2() : read_nodes_4();
    } else if (section == "$ParametricNodes") {
      read_parametric_nodes();
    } else if (section == "$Elements") {
      version_ < 4 ? read_elements_2() : read_elements_4();
    } else {
      return false;
    }
    return true;
  }

  void read_format() {
    version_ = in_.real();
    if ((version_ < 2 || version_ >= 3) && version_ != 4.1) {
      in_.fail(fmt::format("Gmsh format {} is not supported", version_),
               "Export the mesh in format 2.2 or 4.1.");
    }
    binary_ = in_.integer() != 0;
    size_type_ = in_.integer() == 4 ? int32 : int64;
    if (!binary_) return;
    in_.skip_line();
    const long one = small();
    if (one == 1L << 24) in_.set_byte_order(std::endian::big);
    if (one != 1 && one != 1L << 24) in_.fail("the binary data is damaged", "Export the mesh again.");
  }

  void read_names() {
    for (long left = in_.plausible(in_.integer()); left > 0; --left) {
      const Label label{in_.integer(), in_.integer()};
      const std::string_view name = in_.line();
      names_[label] = name.size() > 1 && name.starts_with('"') ? name.substr(1, name.size() - 2) : name;
    }
  }

  std::vector<long> read_list() {
    std::vector<long> list;
    for (long left = in_.plausible(large()); left > 0; --left) list.push_back(small());
    return list;
  }

  void read_entities(bool are_partitioned) {
    in_.skip_line();
    if (are_partitioned) {
      large();
      for (long ghosts = 2 * in_.plausible(large()); ghosts > 0; --ghosts) small();
    }
    const std::array counts{large(), large(), large(), large()};
    for (long dimension = 0; dimension < 4; ++dimension) {
      for (long left = in_.plausible(counts.at(dimension)); left > 0; --left)
        read_entity(dimension, are_partitioned);
    }
  }

  void read_entity(long dimension, bool is_partitioned) {
    const long number = small();
    const long parent_dimension = is_partitioned ? small() : dimension;
    if (is_partitioned) {
      small();
      read_list();
    }
    // An empty bounding box holds the largest doubles.
    for (int bound = 0; bound < (dimension == 0 ? 3 : 6); ++bound) binary_ ? in_.bytes(8) : in_.word();
    std::vector<long> physicals = read_list();
    // The wall between two partitions repeats the groups of what it cuts.
    if (parent_dimension == dimension) physicals_[{dimension, number}] = std::move(physicals);
    if (dimension > 0) read_list();
  }

  void read_node(long number) {
    nodes_.add(number, mesh_.add_vertex(binary_ ? Vector3{{real(), real(), real()}} : in_.point()), in_);
  }

  void read_nodes_2() {
    const long count = in_.plausible(in_.integer(), 8);
    in_.skip_line();
    for (long i = 0; i < count; ++i) read_node(small());
  }

  /// A node on a curve or a surface has its parameters there.
  void read_parametric_nodes() {
    const long count = in_.plausible(in_.integer(), 8);
    in_.skip_line();
    for (long i = 0; i < count; ++i) {
      read_node(small());
      const long dimension = small();
      small();
      for (long k = 0; k < dimension && dimension < 3; ++k) real();
    }
  }

  void read_format_1() {
    version_ = 1;
    read_nodes_2();
    in_.expect("$ENDNOD");
    in_.expect("$ELM");
    for (long left = in_.plausible(in_.integer(), 8); left > 0; --left) {
      small();
      const ElementType type = element_type(small());
      const long physical = small();
      small();
      if (small() != type.nodes) in_.fail(fmt::format("this element needs {} nodes", type.nodes));
      read_element(type, {&physical, 1});
    }
    in_.expect("$ENDELM");
  }

  /// Reads the blocks of a section in format 4.1. Each call of `read_block` returns its count of items.
  template <class ReadBlock>
  void read_blocks(const ReadBlock& read_block) {
    in_.skip_line();
    const long blocks = in_.plausible(large());
    const long promised = in_.plausible(large(), 4);
    large();
    large();
    long found = 0;
    for (long block = 0; block < blocks; ++block) found += read_block(Label{small(), small()});
    if (found != promised)
      in_.fail(fmt::format("the section promises {} items, but its blocks hold {}", promised, found));
  }

  void read_nodes_4() {
    read_blocks([&](const Label& entity) {
      const long parameters = small() != 0 ? entity.first : 0;
      std::vector<long> numbers(in_.plausible(large(), 8));
      for (long& number : numbers) number = large();
      for (const long number : numbers) {
        read_node(number);
        for (long i = 0; i < parameters; ++i) real();
      }
      return std::ssize(numbers);
    });
  }

  ElementType element_type(long code) const {
    using enum CellKind;
    static const std::map<long, ElementType> types{
        {15, {point, 1}},       {1, {line, 2}},         {8, {line, 2, 3}},      {26, {line, 2, 4}},
        {27, {line, 2, 5}},     {28, {line, 2, 6}},     {2, {polygon, 3}},      {9, {polygon, 3, 6}},
        {20, {polygon, 3, 9}},  {21, {polygon, 3, 10}}, {22, {polygon, 3, 12}}, {23, {polygon, 3, 15}},
        {24, {polygon, 3, 15}}, {25, {polygon, 3, 21}}, {3, {polygon, 4}},      {10, {polygon, 4, 9}},
        {16, {polygon, 4, 8}},  {4, {volume, 4}},       {11, {volume, 4, 10}},  {29, {volume, 4, 20}},
        {30, {volume, 4, 35}},  {31, {volume, 4, 56}},  {5, {volume, 8}},       {12, {volume, 8, 27}},
        {17, {volume, 8, 20}},  {92, {volume, 8, 64}},  {6, {volume, 6}},       {13, {volume, 6, 18}},
        {18, {volume, 6, 15}},  {90, {volume, 6, 40}},  {7, {volume, 5}},       {14, {volume, 5, 14}},
        {19, {volume, 5, 13}},  {36, {polygon, 4, 16}}};
    if (!types.contains(code)) mesh_.refuse_cell(fmt::format("Gmsh element type {}", code));
    return types.at(code);
  }

  void read_element(const ElementType& type, std::span<const long> physicals) {
    ElementNodes nodes{};
    for (int i = 0; i < type.nodes; ++i) {
      if (!binary_ && in_.at_line_end() && in_.bytes_left() > 0)
        in_.fail(fmt::format("this element needs {} nodes", type.nodes));
      const int node = nodes_.at(version_ < 4 ? small() : large(), in_);
      if (i < type.kept()) nodes.at(i) = node;
    }
    // Format 2.2 writes an element again for each further group.
    const auto corners = std::span(nodes).first(type.corners);
    int cell = mesh_.cell_count() - 1;
    if (cell < 0 || mesh_.kind_of(cell) != type.kind || !std::ranges::equal(corners, mesh_.corners_of(cell)))
      cell = mesh_.add_element(type, nodes);
    for (const long physical : physicals) {
      if (physical != 0) members_[{static_cast<long>(type.kind), std::abs(physical)}].push_back(cell);
    }
  }

  void read_elements_2() {
    long left = in_.plausible(in_.integer(), 8);
    in_.skip_line();
    while (left > 0) {
      // Binary elements come in runs under one header; in text each has its own, after its number.
      if (!binary_) small();
      const ElementType type = element_type(small());
      const long run = binary_ ? in_.plausible(small()) : 1;
      const long labels = in_.plausible(small());
      for (long i = 0; i < run; ++i) {
        if (binary_) small();
        const long physical = labels > 0 ? small() : 0;
        for (long label = 1; label < labels; ++label) small();
        read_element(type, {&physical, 1});
      }
      left -= run;
    }
  }

  void read_elements_4() {
    read_blocks([&](const Label& entity) {
      const ElementType type = element_type(small());
      const long count = in_.plausible(large(), 4);
      const std::vector<long>& physicals = physicals_[entity];
      for (long i = 0; i < count; ++i) {
        large();
        read_element(type, physicals);
      }
      return count;
    });
  }

  void name_groups() {
    std::map<std::string, int> uses;
    for (const auto& [label, name] : names_) ++uses[name];
    for (auto& [label, cells] : members_) {
      const std::string numbered = numbered_group(static_cast<CellKind>(label.first), label.second);
      const std::string& name = names_[label];
      const std::string own = uses[name] > 1 ? fmt::format("{} ({})", name, numbered) : name;
      mesh_.group(name.empty() ? numbered : own) = std::move(cells);
    }
  }

  Scanner& in_;
  MeshBuilder& mesh_;
  double version_ = 0;
  bool binary_ = false;
  NumberType size_type_ = int64;
  Numbering nodes_{"node"};
  std::map<Label, std::string> names_;
  std::map<Label, std::vector<long>> physicals_;  ///< By entity.
  std::map<Label, std::vector<int>> members_;     ///< By physical group.
};

}  // namespace

void read_gmsh(const std::filesystem::path& path, MeshBuilder& mesh) {
  Scanner& in = mesh.open(path);
  // CalculiX's preprocessor gives this extension to Abaqus text.
  in.peek().starts_with('*') ? read_abaqus(path, mesh) : GmshReader(in, mesh).read();
}

}  // namespace slipstick
