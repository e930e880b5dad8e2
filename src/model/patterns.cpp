#include "src/model/patterns.h"

#include <fmt/format.h>

#include <set>

#include "fem/loads/surface_loads.h"
#include "geometry/calculus/tensor2.h"
#include "src/model/selections.h"

namespace slipstick {
namespace {

Pattern sewing_pattern(const ClothSpec& spec, const TriangleMesh& mesh, std::span<const int> regions,
                       Notes& notes) {
  double texture_area = 0;
  for (const Chart& chart : mesh.texture) texture_area += std::abs(area_of(chart));
  const std::optional<double> given = spec.panels ? spec.panels->scale : std::nullopt;
  Pattern pattern = pattern_from_texture(mesh, regions, given.value_or(std::sqrt(area(mesh) / texture_area)),
                                         std::get<std::filesystem::path>(spec.shape).string());
  Vector2 squares(1, 1);
  for (const PatternFace& face : pattern.faces) {
    const Tensor2 own =
        Tensor2::gram(gradient_over(face.places, mesh.vertices(Eigen::indexing::all, face.vertices)));
    squares = {std::min(squares[0], own.least()), std::max(squares[1], own.greatest())};
  }
  if (squares[0] < 0.8 || squares[1] > 1.2) {
    notes.push_back(fmt::format(
        "as placed, the panels of '{}' are stretched to between {:.3g} and {:.3g} times their size, and will "
        "spring back. Check that its texture is a sewing pattern, and panels.scale",
        spec.name, std::sqrt(squares[0]), std::sqrt(squares[1])));
  }
  return pattern;
}

Cell side_cell(const Triangle& face, int k) {
  return sorted_cell(std::array{face[(k + 1) % 3], face[(k + 2) % 3]});
}

/// Which selections each vertex, edge and face of a body belongs to.
class Membership {
 public:
  Membership(const Discretisation& mesh, const Body& body) : mesh_(mesh), body_(body) {}

  void add_point(int selection, int node) { add(selection, cell_of({&node, 1})); }

  /// A group's edges and faces count as they are. Else an edge or a face counts if all its corners do, and,
  /// if it `must_fit`, its middle passes the test: the rim of a pinned frame does not take in its corners'
  /// faces.
  void add(int selection, const Selection& where, std::span<const int> nodes, bool wants_faces,
           bool must_fit) {
    for (const int node : nodes) add_point(selection, node);
    const std::vector<Cell> cells = select_cells(where, mesh_, body_, wants_faces);
    if (corners_of(cells.front()).size() > 1) {
      for (const Cell& cell : cells) add_whole(selection, cell);
      return;
    }
    const auto fits = [&](const Cell& cell) {
      return std::ranges::all_of(corners_of(cell),
                                 [&](int node) { return std::ranges::binary_search(nodes, node); }) &&
             (!must_fit || !where.contains || where.contains(middle_of(mesh_.rest, corners_of(cell))));
    };
    for (const Triangle& face : body_.surface) {
      const std::array sides{side_cell(face, 0), side_cell(face, 1), side_cell(face, 2)};
      for (const Cell& side : sides) {
        if (fits(side)) add(selection, side);
      }
      if (std::ranges::all_of(sides, fits) && fits(cell_of(face))) add(selection, sorted_cell(face));
    }
  }

  void tag(Pattern& pattern, PatternLabels& labels) const {
    const auto tag_of = [&](const Cell& cell) {
      const auto found = selections_.find(cell);
      if (found == selections_.end()) return 0;
      const auto tag = std::ranges::find(labels.selections, found->second) - labels.selections.begin();
      if (tag == std::ssize(labels.selections)) labels.selections.push_back(found->second);
      return static_cast<int>(tag);
    };
    for (int node = body_.first_node; PatternVertex& vertex : pattern.vertices)
      vertex.tag = tag_of(cell_of(std::array{node++}));
    for (std::size_t f = 0; f < pattern.faces.size(); ++f) {
      pattern.faces[f].tag = tag_of(sorted_cell(body_.surface[f]));
      for (int k = 0; k < 3; ++k) pattern.faces[f].side_tags[k] = tag_of(side_cell(body_.surface[f], k));
    }
  }

 private:
  void add(int selection, const Cell& cell) { insert_sorted(selection, selections_[cell]); }

  void add_whole(int selection, const Cell& cell) {
    add(selection, sorted_cell(corners_of(cell)));
    for (int k = 0; k < 3 && cell[2] >= 0; ++k) add(selection, side_cell({cell[0], cell[1], cell[2]}, k));
  }

  const Discretisation& mesh_;
  const Body& body_;
  std::map<Cell, std::vector<int>> selections_;
};

/// Null unless the body is a cloth with a pattern.
const ClothBody* with_pattern(const Discretisation& mesh, int number) {
  const auto found = std::ranges::find(mesh.cloths, number, &ClothBody::number);
  return found != mesh.cloths.end() && (*found)->pattern ? *found : nullptr;
}

NodeMean marked_point(const ClothBody& body, std::size_t marker) {
  const auto& [face, place] = body.pattern->markers[marker];
  Vector3 weights = barycentric_in(body.pattern->faces[face].places, place);
  // One that still lies on a vertex is that vertex, to the bit.
  if (Index k = 0; std::abs(weights.maxCoeff(&k) - 1) < 1e-12 && weights.minCoeff() > -1e-12)
    return {{body.surface[face][k]}, Vector::Ones(1)};
  return {{body.surface[face].begin(), body.surface[face].end()}, weights};
}

/// A mean over the first mesh's nodes, as one over the present ones.
NodeMean followed(const NodeMean& placed, const Discretisation& mesh) {
  std::map<int, double> weights;
  for (Index i = 0; i < placed.weights.size(); ++i) {
    const NodeMean& point = mesh.material_points[placed.nodes[i]];
    for (Index k = 0; k < point.weights.size(); ++k)
      weights[point.nodes[k]] += placed.weights[i] * point.weights[k];
  }
  return NodeMean::from(weights);
}

/// The points, the edges and the faces of a selection.
std::array<std::vector<Cell>, 3> tagged_cells(const ClothBody& body, int selection) {
  const auto has = [&](int tag) {
    return std::ranges::binary_search(body.labels->selections[tag], selection);
  };
  std::array<std::vector<Cell>, 3> cells;
  for (int v = 0; v < body.node_count; ++v) {
    if (has(body.pattern->vertices[v].tag)) cells[0].push_back(cell_of(std::array{body.first_node + v}));
  }
  std::set<Cell> edges;
  for (std::size_t f = 0; f < body.surface.size(); ++f) {
    const PatternFace& face = body.pattern->faces[f];
    if (has(face.tag)) cells[2].push_back(cell_of(body.surface[f]));
    for (int k = 0; k < 3; ++k) {
      if (has(face.side_tags[k])) edges.insert(side_cell(body.surface[f], k));
    }
  }
  cells[1].assign(edges.begin(), edges.end());
  return cells;
}

LoadNodes recover_load(const LoadSpec& load, int selection, const LoadNodes& placed,
                       const Discretisation& mesh) {
  const ClothBody* cloth = with_pattern(mesh, load.body);
  if (cloth == nullptr) {
    const int shift = mesh.bodies[load.body].first_node - mesh.placed->bodies[load.body].first_node;
    return {followed(placed.shares, mesh), renumbered(placed.faces, shift), placed.weights, placed.is_on_back,
            placed.encloses};
  }
  const auto [points, edges, faces] = tagged_cells(*cloth, selection);
  // Where a tear has parted a loaded point, one side keeps the load.
  if (edges.empty()) return {followed(placed.shares, mesh), {}};
  const std::vector<Cell>& bearing = faces.empty() ? edges : faces;
  LoadNodes nodes{NodeMean::from(load_shares(mesh.rest, bearing))};
  for (const Cell& face : faces) {
    if (load.pressure)
      nodes.faces.push_back(placed.is_on_back ? Triangle{face[0], face[2], face[1]}
                                              : Triangle{face[0], face[1], face[2]});
  }
  return nodes;
}

}  // namespace

void make_pattern(const ClothSpec& spec, ClothMesh& cloth, Notes& notes) {
  const TriangleMesh& mesh = cloth.mesh;
  const auto material_of = [&](std::size_t face) -> const SheetMaterial& {
    return spec.shell_of(cloth.regions[face]);
  };
  Pattern pattern = spec.panels ? sewing_pattern(spec, mesh, cloth.regions, notes)
                                : pattern_from_shape(mesh, cloth.regions, charts_of(mesh, material_of));
  PatternLabels labels;
  for (std::size_t f = 0; f < pattern.faces.size(); ++f) {
    const PatternFace& face = pattern.faces[f];
    labels.regions.resize(std::max<std::size_t>(labels.regions.size(), face.panel + 1));
    labels.regions[face.panel] = cloth.regions[f];
    // A strength that is not positive is refused here, and not in the middle of the run.
    for (int k = 0; k < 3 && material_of(f).strength; ++k)
      material_of(f).strength(mesh.vertices.col(face.vertices[k]));
  }
  cloth.pattern = std::make_shared<const Pattern>(std::move(pattern));
  cloth.labels = std::make_shared<const PatternLabels>(std::move(labels));
}

void mark_selections(const Model& model, const Discretisation& given, const Discretisation& mesh,
                     ClothBody& body) {
  Pattern pattern = *body.pattern;
  PatternLabels labels = *body.labels;
  pattern.markers.resize(pattern.vertices.size());
  for (int f = 0; f < std::ssize(pattern.faces); ++f) {
    for (int k = 0; k < 3; ++k)
      pattern.markers[pattern.faces[f].vertices[k]] = {f, pattern.faces[f].places.col(k)};
  }
  Membership members(given, body);
  int selection = 0;
  for (std::size_t p = 0; p < model.pins.size(); ++p, ++selection) {
    if (model.pins[p].body == body.number)
      members.add(selection, model.pins[p].where, mesh.pins[p].vertices.nodes, false, true);
  }
  for (std::size_t l = 0; l < model.loads.size(); ++l, ++selection) {
    const LoadSpec& load = model.loads[l];
    if (load.body == body.number)
      members.add(selection, load.where, mesh.loads[l].shares.nodes, bool(load.pressure), false);
  }
  for (std::size_t p = 0; p < model.probes.size(); ++p, ++selection) {
    const auto& [nodes, weights] = mesh.probes[p];
    if (model.probes[p].body != body.number) continue;
    if (nodes.size() == 1) members.add_point(selection, nodes.front());
    if (!std::holds_alternative<Vector3>(model.probes[p].target)) continue;
    const auto face =
        std::ranges::find(body.surface, Triangle{nodes[0], nodes[1], nodes[2]}) - body.surface.begin();
    pattern.markers.push_back({static_cast<int>(face), pattern.faces[face].places * weights});
  }
  members.tag(pattern, labels);
  body.pattern = std::make_shared<const Pattern>(std::move(pattern));
  body.labels = std::make_shared<const PatternLabels>(std::move(labels));
}

void recover_selections(const Model& model, Discretisation& mesh) {
  const Discretisation& placed = *mesh.placed;
  std::vector<std::size_t> next_marker;
  for (const Body& body : mesh.bodies) {
    const int count = placed.bodies[body.number].node_count;
    const ClothBody* cloth = with_pattern(mesh, body.number);
    for (int v = 0; v < count; ++v)
      mesh.material_points.push_back(cloth != nullptr ? marked_point(*cloth, v)
                                                      : NodeMean{{body.first_node + v}, Vector::Ones(1)});
    next_marker.push_back(count);
  }
  int selection = 0;
  for (std::size_t p = 0; p < model.pins.size(); ++p, ++selection) {
    const ClothBody* cloth = with_pattern(mesh, model.pins[p].body);
    const NodeMean place = followed(placed.pins[p].place, mesh);
    PinNodes& pin = mesh.pins.emplace_back(PinNodes{place, placed.pins[p].pivot, place});
    if (cloth == nullptr) continue;
    pin.vertices.nodes = vertices_of(tagged_cells(*cloth, selection)[0]);
    pin.vertices.weights.setConstant(std::ssize(pin.vertices.nodes),
                                     1 / static_cast<double>(pin.vertices.nodes.size()));
  }
  for (std::size_t l = 0; l < model.loads.size(); ++l, ++selection)
    mesh.loads.push_back(recover_load(model.loads[l], selection, placed.loads[l], mesh));
  for (std::size_t p = 0; p < model.probes.size(); ++p) {
    const int b = model.probes[p].body;
    const ClothBody* cloth = with_pattern(mesh, b);
    const bool has_marker = cloth != nullptr && std::holds_alternative<Vector3>(model.probes[p].target);
    mesh.probes.push_back(has_marker ? marked_point(*cloth, next_marker[b]++)
                                     : followed(placed.probes[p], mesh));
  }
}

bool descends_from(const Pattern& pattern, const ClothBody& placed) {
  if (!placed.pattern || pattern.markers.size() != placed.pattern->markers.size() || !pattern.is_sound())
    return false;
  const PatternLabels& labels = *placed.labels;
  const auto is_tag = [&](int tag) { return tag >= 0 && tag < std::ssize(labels.selections); };
  const auto is_known = [&](const PatternFace& face) {
    return face.panel >= 0 && face.panel < std::ssize(labels.regions) && is_tag(face.tag) &&
           std::ranges::all_of(face.side_tags, is_tag);
  };
  const auto selections_on = [&](const Pattern& some) {
    std::set<int> all;
    for (const PatternVertex& vertex : some.vertices)
      all.insert(labels.selections[vertex.tag].begin(), labels.selections[vertex.tag].end());
    return all;
  };
  return std::ranges::all_of(pattern.faces, is_known) &&
         std::ranges::all_of(pattern.vertices, is_tag, &PatternVertex::tag) &&
         selections_on(pattern) == selections_on(*placed.pattern);
}

}  // namespace slipstick
