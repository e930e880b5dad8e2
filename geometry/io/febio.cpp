#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <utility>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

class FebioReader {
 public:
  FebioReader(Scanner& in, MeshBuilder& mesh) : in_(in), mesh_(mesh), start_(in.position()) {}

  void read() {
    const std::string_view text = in_.rest();
    pugi::xml_document document;
    if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size()); !result) {
      in_.seek(start_ + std::min<std::size_t>(result.offset, text.size()));
      in_.fail(fmt::format("the XML is damaged or truncated ({})", result.description()),
               "Copy or export the file again.");
    }
    const pugi::xml_node root = document.child("febio_spec");
    const pugi::xml_node mesh = root.child(root.child("Mesh").empty() ? "Geometry" : "Mesh");
    if (mesh.first_child().empty())
      in_.fail("the file holds no FEBio mesh", "If it takes its mesh from another file, name that one.");
    for (const pugi::xml_node section : mesh.children()) read_section(section);
    const auto has = [&](const char* path) { return !root.select_node(path).node().empty(); };
    if (has(".//contact[contains(@type, 'tied') or @type = 'sticky' or @type = 'rigid']"))
      mesh_.notes.emplace_back("its tied contacts are not read, so what they join is loose");
    if (has(".//constraint | .//linear_constraint | .//bc[@type = 'rigid' or @type = 'linear constraint'] | "
            ".//Boundary/rigid"))
      mesh_.notes.emplace_back("its constraints and rigid attachments are not read");
    if (has(".//ShellDomain") && mesh_.has(CellKind::volume))
      mesh_.notes.emplace_back("its shells beside the volume elements have no stiffness or mass here");
  }

 private:
  /// Errors then name the node's line.
  void go_to(pugi::xml_node node) {
    in_.seek(std::min(start_ + std::max<std::ptrdiff_t>(node.offset_debug(), 0),
                      in_.position() + in_.bytes_left()));
  }

  static std::vector<std::string_view> words_of(pugi::xml_node node) {
    constexpr std::string_view separators = ", \t\r\n";
    const std::string_view text = node.child_value();
    std::vector<std::string_view> words;
    for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
      words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
      at = text.find_first_not_of(separators, at + words.back().size());
    }
    return words;
  }

  long id_of(pugi::xml_node node) {
    go_to(node);
    return in_.to_integer(trimmed(node.attribute("id").value()));
  }

  void add_to_group(pugi::xml_node section, int cell) {
    const std::string name = section.attribute("name").as_string(section.attribute("elset").value());
    if (!name.empty()) mesh_.group(name).push_back(cell);
  }

  ElementType type_named(const std::string& name) const {
    using enum CellKind;
    static const std::map<std::string, ElementType> types{
        {"tet4", {volume, 4}},        {"ut4", {volume, 4}},       {"tet10", {volume, 4, 10}},
        {"tet15", {volume, 4, 15}},   {"tet20", {volume, 4, 20}}, {"hex8", {volume, 8}},
        {"hex20", {volume, 8, 20}},   {"hex27", {volume, 8, 27}}, {"penta6", {volume, 6}},
        {"penta15", {volume, 6, 15}}, {"pyra5", {volume, 5}},     {"pyra13", {volume, 5, 13}},
        {"tri3", {polygon, 3}},       {"tri6", {polygon, 3, 6}},  {"tri7", {polygon, 3, 7}},
        {"quad4", {polygon, 4}},      {"quad8", {polygon, 4, 8}}, {"quad9", {polygon, 4, 9}},
        {"line2", {line, 2}},         {"line3", {line, 2, 3}}};
    // A rule of integration may follow, as in tet10g4.
    const auto found = types.find(lower_case(name).substr(0, lower_case(name).find('g')));
    if (found == types.end()) mesh_.refuse_cell(fmt::format("the element type {}", printable(name)));
    return found->second;
  }

  std::vector<int> nodes_of(pugi::xml_node element, const ElementType& type) {
    go_to(element);
    const std::vector<std::string_view> words = words_of(element);
    if (std::ssize(words) != type.nodes) in_.fail(fmt::format("this element needs {} nodes", type.nodes));
    std::vector<int> nodes(type.kept());
    for (int k = 0; k < type.kept(); ++k) nodes[k] = nodes_.at(in_.to_integer(words[k]), in_);
    return nodes;
  }

  void read_nodes(pugi::xml_node section) {
    for (const pugi::xml_node node : section.children("node")) {
      const long number = id_of(node);
      const std::vector<std::string_view> words = words_of(node);
      if (words.size() != 3)
        in_.fail("a node needs three coordinates", "Write decimals with points, not commas.");
      const int vertex =
          mesh_.add_vertex({in_.to_real(words[0]), in_.to_real(words[1]), in_.to_real(words[2])});
      nodes_.add(number, vertex, in_);
    }
  }

  void read_elements(pugi::xml_node section) {
    const ElementType type = type_named(section.attribute("type").value());
    if (type.kind == CellKind::line)
      mesh_.notes.emplace_back("beams and trusses only define groups, and bear no load");
    for (const pugi::xml_node element : section.children("elem")) {
      const int cell = mesh_.add_element(type, nodes_of(element, type));
      elements_.add(id_of(element), cell, in_);
      add_to_group(section, cell);
    }
  }

  /// Format 4 lists the numbers, and the earlier ones give each a tag.
  std::vector<long> members_of(pugi::xml_node section) {
    std::vector<long> numbers;
    for (const std::string_view word : words_of(section)) numbers.push_back(in_.to_integer(word));
    for (const pugi::xml_node child : section.children()) {
      if (child.type() == pugi::node_element) numbers.push_back(id_of(child));
    }
    return numbers;
  }

  void read_sides(pugi::xml_node section) {
    for (const pugi::xml_node side : section.children()) {
      const ElementType type = type_named(side.name());
      if (type.kind == CellKind::volume) in_.fail("a surface or an edge holds a volume element");
      const std::vector<int> corners = nodes_of(side, type);
      add_to_group(section, type.kind == CellKind::line ? mesh_.add_cell(type.kind, corners)
                                                        : mesh_.add_side(corners));
    }
  }

  void read_section(pugi::xml_node section) {
    go_to(section);
    const std::string_view name = section.name();
    if (name == "Nodes") {
      read_nodes(section);
    } else if (name == "Elements") {
      read_elements(section);
    } else if (name == "Surface" || name == "Edge") {
      read_sides(section);
    } else if (name == "NodeSet") {
      for (const long number : members_of(section))
        add_to_group(section, mesh_.add_point(nodes_.at(number, in_)));
    } else if (name == "ElementSet") {
      for (const long number : members_of(section)) add_to_group(section, elements_.at(number, in_));
    } else if (name == "Part" || name == "Instance") {
      in_.fail("parts and instances are not supported", "Export a flat mesh.");
    } else if (name == "DiscreteSet" && !std::exchange(has_springs_, true)) {
      mesh_.notes.emplace_back("its discrete elements, such as springs, are left out");
    }
  }

  Scanner& in_;
  MeshBuilder& mesh_;
  std::size_t start_;
  Numbering nodes_{"node"};
  Numbering elements_{"element"};
  bool has_springs_ = false;
};

}  // namespace

void read_febio(const std::filesystem::path& path, MeshBuilder& mesh) {
  mesh.has_sided_groups = true;
  FebioReader(mesh.open(path), mesh).read();
}

}  // namespace slipstick
