#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "geometry/io/scanner.h"
#include "geometry/mesh/mesh.h"

namespace slipstick {

/// In the order of their dimension.
enum class CellKind : std::uint8_t { point, line, polygon, volume };

/// The nodes that count, of any element but a polygon. A volume's corners are in VTK's order.
using ElementNodes = std::array<int, 10>;

/// A kind of element in a file. Its corners come first among its nodes.
struct ElementType {
  CellKind kind;
  int corners;
  int nodes = corners;

  bool is_quadratic_tet() const { return kind == CellKind::volume && corners == 4 && nodes == 10; }

  /// How many of its first nodes count. Only a quadratic tetrahedron keeps more than its corners.
  int kept() const { return is_quadratic_tet() ? nodes : corners; }
};

/// The name of a group that has only a number, such as "surface 3".
std::string numbered_group(CellKind kind, long number);

/// From the numbers that a file gives its nodes or elements, to their positions.
class Numbering {
 public:
  /// `what` is for messages: "node" or "element".
  explicit Numbering(const char* what) : what_(what) {}

  void add(long number, int position, const Scanner& in);
  int at(long number, const Scanner& in) const;
  const std::unordered_map<long, int>& positions() const { return positions_; }

 private:
  const char* what_;
  std::unordered_map<long, int> positions_;
};

/// Collects what a reader finds. It checks indices and limits, and fails at the place in the open file.
class MeshBuilder {
 public:
  /// The scanner lasts until `close`. Files may be open within each other.
  Scanner& open(const std::filesystem::path& path, Syntax syntax = {});
  void close() { open_.pop_back(); }

  /// Opens a file that the open one names.
  Scanner& include(std::string_view name, Syntax syntax);

  const std::vector<std::filesystem::path>& files() const { return files_; }
  int vertex_count() const { return static_cast<int>(vertices_.size()); }
  int cell_count() const { return static_cast<int>(kinds_.size()); }
  bool has(CellKind kind) const { return counts_.at(static_cast<std::size_t>(kind)) > 0; }
  CellKind kind_of(int cell) const { return kinds_[cell]; }
  std::span<const int> corners_of(int cell) const;

  /// Each returns the position of what it added.
  int add_vertex(const Vector3& point);
  int add_cell(CellKind kind, std::span<const int> corners);

  /// `nodes` starts with those that the type keeps.
  int add_element(const ElementType& type, std::span<const int> nodes);

  /// One that only groups use. It keeps its own winding.
  int add_side(std::span<const int> corners);
  int add_point(int vertex) { return add_cell(CellKind::point, {&vertex, 1}); }

  /// Checks a vertex's number among `count`, which start at `first`, and returns its position.
  int vertex_numbered(long number, long count, long first = 0) const;

  /// The cells of a group, for the reader to add to.
  std::vector<int>& group(const std::string& name);

  /// The volumes in tetrahedra if there are any, and else the polygons in triangles. It may add to `notes`.
  AnyMesh finish();

  /// Set by a format that stores a vertex again for each triangle or piece.
  bool repeats_vertices = false;

  /// Set if the file says that it holds separate bodies.
  bool has_parts = false;

  /// Set if the winding of a group's faces tells the side of a shell that the group means.
  bool has_sided_groups = false;

  /// If set, the reader adds to `texture` for each corner of each cell.
  bool wants_texture = false;
  std::vector<Vector2> texture;

  Notes notes;

  [[noreturn]] void refuse_cell(const std::string& description) const;

 private:
  const Scanner& in() const { return open_.back(); }
  std::vector<Chart> texture_of(std::span<const Triangle> triangles) const;

  /// Appends a polygon's triangles, or any other cell's tetrahedra or corners.
  void split(const Points& vertices, int cell, std::vector<Tet>& tets,
             std::vector<Triangle>& triangles) const;
  std::vector<Bulge> find_bulges() const;
  Groups split_groups(const Points& vertices) const;
  void note_losses(const std::vector<Tet>& tets, std::span<const Triangle> triangles);
  void require_room(std::size_t count, const char* what) const;

  std::deque<Scanner> open_;
  std::vector<std::filesystem::path> files_;
  std::vector<Vector3> vertices_;
  std::vector<CellKind> kinds_;
  std::vector<std::size_t> starts_{0};
  std::vector<int> corners_;
  std::vector<ElementNodes> quadratic_tets_;
  std::array<std::size_t, 4> counts_{};  ///< By kind.
  std::vector<int> sides_;               ///< The cells that `add_side` added, ascending.
  std::map<std::string, std::vector<int>> groups_;
};

}  // namespace slipstick
