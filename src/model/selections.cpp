#include "src/model/selections.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <set>
#include <utility>

#include "fem/loads/surface_loads.h"
#include "geometry/io/scanner.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/topology.h"
#include "src/scene/value.h"

namespace slipstick {
namespace {

/// The case of its letters counts only where it tells two groups apart.
const std::vector<Cell>& find_group(const Selection& where, const Groups& groups) {
  if (groups.contains(*where.group)) return groups.at(*where.group);
  std::vector<std::string> names;
  std::vector<std::string> alike;
  for (const auto& [name, cells] : groups) {
    if (names.size() < 50) names.push_back(name);
    if (lower_case(name) == lower_case(*where.group)) alike.push_back(name);
  }
  if (alike.size() == 1) return groups.at(alike.front());
  throw InputError(where.place, fmt::format("the mesh has no group '{}'", *where.group),
                   names.empty() ? "It has none. Select with `where`." : suggest(*where.group, names));
}

NodeMean mean_of(const std::vector<Cell>& cells) {
  std::vector<int> nodes = vertices_of(cells);
  const Index count = std::ssize(nodes);
  return {std::move(nodes), Vector::Constant(count, 1.0 / static_cast<double>(count))};
}

/// Without its faces, a group holds the vertices that pass the test.
NodeMean select(const Selection& where, const Discretisation& mesh, const Body& body) {
  if (!where.group || !where.contains) return mean_of(select_cells(where, mesh, body));
  const std::vector<int> members = vertices_of(lowest_cells(find_group(where, body.groups)));
  std::vector<Cell> points = select_cells({where.contains, {}, where.text, where.place}, mesh, body);
  std::erase_if(points, [&](const Cell& point) { return !std::ranges::binary_search(members, point[0]); });
  return mean_of(points.empty() ? select_cells(where, mesh, body) : points);
}

bool may_share_vertices(const PinSpec& one, const PinSpec& other) {
  bool differ = false;
  for (int axis = 0; axis < 3; ++axis) {
    const auto is_loose = [&](const PinSpec& pin) { return pin.axes[axis] == Hold::loose; };
    const auto keeps_still = [&](const PinSpec& pin) {
      return pin.axes[axis] == Hold::prescribed && !pin.moves[axis];
    };
    if (!is_loose(one) && !is_loose(other) && !(keeps_still(one) && keeps_still(other))) return false;
    differ = differ || is_loose(one) != is_loose(other);
  }
  return differ;
}

std::set<Cell> sorted_cells(std::span<const Cell> cells) {
  std::set<Cell> sorted;
  for (const Cell& cell : cells) sorted.insert(sorted_cell(cell));
  return sorted;
}

/// The faces of the surface that are among the cells, or are sides of them.
std::vector<Triangle> outer_faces(const std::vector<Cell>& cells, const Body& body) {
  std::set<Cell> wanted = sorted_cells(cells);
  for (const TetFace& face : sorted_faces(cells_with(4, cells))) wanted.insert(sorted_cell(face.sorted));
  std::vector<Triangle> faces;
  std::ranges::copy_if(body.element_faces(), std::back_inserter(faces),
                       [&](const Triangle& face) { return wanted.contains(sorted_cell(face)); });
  return faces;
}

/// On a sheet, a group's faces may mean its back. They are then wound the other way, and so is the pressure.
void follow_sides(const std::vector<Cell>& cells, std::vector<Triangle>& faces) {
  std::map<Cell, bool> windings;
  for (const Cell& cell : cells) windings[sorted_cell(cell)] = is_wound_upwards(cell);
  for (Triangle& face : faces) {
    if (windings.at(sorted_cell(face)) != is_wound_upwards(face)) std::swap(face[1], face[2]);
  }
}

}  // namespace

std::vector<Cell> select_cells(const Selection& where, const Discretisation& mesh, const Body& body,
                               bool wants_faces) {
  std::vector<Cell> cells;
  if (where.group && wants_faces) cells = cells_with(3, find_group(where, body.groups));
  if (where.group && cells.empty()) cells = lowest_cells(find_group(where, body.groups));
  for (int node = body.first_node; !where.group && node < body.first_node + body.node_count; ++node) {
    if (!body.edge_nodes.is_edge(node)) cells.push_back(cell_of({&node, 1}));
  }
  std::erase_if(cells, [&](const Cell& cell) {
    return where.contains && !std::ranges::all_of(corners_of(cell), [&](int node) {
             return where.contains(mesh.rest.col(node));
           });
  });
  if (cells.empty()) {
    throw InputError(
        where.place,
        fmt::format("\"{}\" selects {}", where.text, where.group ? "nothing of the group" : "no vertex"),
        body.describe_extent() + " Leave a small margin for round-off.");
  }
  return cells;
}

std::vector<PinNodes> select_pins(const Model& model, const Discretisation& mesh) {
  std::vector<PinNodes> pins;
  for (const PinSpec& pin : model.pins) {
    const NodeMean corners = select(pin.where, mesh, mesh.bodies[pin.body]);
    NodeMean vertices{mesh.bodies[pin.body].edge_nodes.with_edges(corners.nodes), corners.weights};
    vertices.weights.conservativeResizeLike(Vector::Zero(std::ssize(vertices.nodes)));
    for (std::size_t p = 0; p < pins.size(); ++p) {
      const auto shared = std::ranges::find_if(
          vertices.nodes, [&](int node) { return std::ranges::binary_search(pins[p].vertices.nodes, node); });
      if (shared == vertices.nodes.end() || may_share_vertices(pin, model.pins[p])) continue;
      throw InputError(pin.where.place,
                       fmt::format("the pin '{}' already holds the vertex at {}", model.pins[p].name,
                                   describe(mesh.rest.col(*shared))),
                       "Narrow one selection. Pins share vertices only if their `axes` differ, and both keep "
                       "still along the axes that they have in common.");
    }
    const Vector3 pivot = pin.has_pivot ? pin.motion.pivot : vertices.of(mesh.rest);
    pins.push_back({vertices, pivot, vertices});
  }
  return pins;
}

LoadNodes select_load(const LoadSpec& load, const Discretisation& mesh) {
  const Body& body = mesh.bodies[load.body];
  const std::vector<Cell> cells = select_cells(load.where, mesh, body, static_cast<bool>(load.pressure));
  const std::size_t corners = corners_of(cells.front()).size();
  const std::vector<int> nodes = vertices_of(cells);
  std::map<int, double> shares = load_shares(
      mesh.rest, corners == 1 ? cells_under(body.element_faces(), nodes) : cells, body.edge_nodes);
  for (const int node : nodes) shares.try_emplace(node, 0);
  LoadNodes selected{NodeMean::from(shares)};
  if (!load.pressure) return selected;
  selected.faces = corners == 1 ? faces_within(body.element_faces(), nodes) : outer_faces(cells, body);
  if (corners == 3 && selected.faces.size() < cells.size()) {
    throw InputError(load.where.place,
                     fmt::format("{} faces of the group lie inside '{}', where no pressure acts",
                                 cells.size() - selected.faces.size(), body.name),
                     "Name faces of its surface only.");
  }
  if (selected.faces.empty()) {
    throw InputError(load.where.place,
                     fmt::format("\"{}\" selects no face for the pressure", load.where.text),
                     "Widen it to take in all three corners of each face.");
  }
  if (body.traits.sides == 2 && corners == 3) {
    const std::vector<Triangle> fronts = selected.faces;
    follow_sides(cells, selected.faces);
    selected.is_on_back = selected.faces != fronts;
    if (selected.is_on_back && body.changes_mesh() &&
        std::ranges::mismatch(fronts, selected.faces, std::not_equal_to()).in1 != fronts.end()) {
      throw InputError(load.where.place, "the group means both sides of a cloth that is remeshed or tears",
                       "Give each side a load of its own.");
    }
  }
  selected.encloses = body.traits.sides == 1 && FaultyEdges(selected.faces).open.empty();
  if (body.edge_nodes.empty()) return selected;
  for (const Triangle& face : std::exchange(selected.faces, {}))
    add_equivalent_triangles(body.edge_nodes.nodes_of(face), selected.faces, selected.weights);
  return selected;
}

std::vector<int> select_regions(std::span<const Selection* const> selections, const Points& vertices,
                                std::span<const Cell> elements, const Groups& groups) {
  std::vector<int> regions(elements.size(), 0);
  for (int r = 1; r < std::ssize(selections); ++r) {
    const Selection& where = *selections[r];
    const std::set<Cell> members = where.group ? sorted_cells(find_group(where, groups)) : std::set<Cell>();
    for (std::size_t e = 0; e < elements.size(); ++e) {
      const Vector3 middle = middle_of(vertices, corners_of(elements[e]));
      if ((where.group && !members.contains(sorted_cell(elements[e]))) ||
          (where.contains && !where.contains(middle)))
        continue;
      if (regions[e] != 0) {
        throw InputError(where.place,
                         fmt::format("\"{}\" selects the element at {} too", selections[regions[e]]->text,
                                     describe(middle)),
                         "Narrow one selection, so that no element has two materials.");
      }
      regions[e] = r;
    }
    if (std::ranges::count(regions, r) == 0) {
      throw InputError(where.place, fmt::format("\"{}\" selects no element", where.text),
                       "A region takes a group of whole elements, or a condition on their centres.");
    }
  }
  return regions;
}

NodeMean select_probe(const ProbeSpec& probe, const Discretisation& mesh) {
  const Body& body = mesh.bodies[probe.body];
  if (const auto* where = std::get_if<Selection>(&probe.target)) return select(*where, mesh, body);

  return body.locate(std::get<Vector3>(probe.target), probe.place);
}

}  // namespace slipstick
