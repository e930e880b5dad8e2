#include "geometry/remesh/draft.h"

#include <algorithm>

namespace slipstick {

Draft::Draft(const Pattern& pattern, const Points& folds, const Points& field)
    : vertices_(pattern.vertices), faces_at_(pattern.vertices.size()), markers_(pattern.markers) {
  faces_.reserve(2 * pattern.faces.size());
  for (std::vector<int>& around : faces_at_) around.reserve(8);
  for (Index f = 0; f < std::ssize(pattern.faces); ++f) {
    DraftFace face{pattern.faces[f]};
    if (folds.size() > 0) face.folds = folds.col(f) / 2;
    if (field.size() > 0) face.field = Tensor2::of(Vector3(field.col(f)));
    add_face(face);
  }
  for (int m = 0; m < std::ssize(markers_); ++m) markers_in_[markers_[m].face].push_back(m);
}

void Draft::add_face(const DraftFace& face) {
  const auto number = static_cast<int>(faces_.size());
  faces_.push_back(face);
  is_alive_.push_back(true);
  neighbours_.push_back({-1, -1, -1});
  markers_in_.emplace_back();
  for (int k = 0; k < 3; ++k) {
    const std::optional<Side> twin = find_side(to({number, k}), from({number, k}));
    if (!twin) continue;
    neighbours_[number][k] = twin->face;
    neighbours_[twin->face][twin->k] = number;
  }
  for (const int vertex : face.vertices) faces_at_[vertex].push_back(number);
  ++face_count_;
}

void Draft::remove_face(int face) {
  for (int k = 0; k < 3; ++k) {
    if (const auto twin = across({face, k})) neighbours_[twin->face][twin->k] = -1;
    std::erase(faces_at_[faces_[face].vertices[k]], face);
  }
  is_alive_[face] = false;
  --face_count_;
}

std::optional<Side> Draft::across(Side side) const {
  const int other = neighbours_[side.face][side.k];
  if (other < 0) return std::nullopt;
  return Side{other, (faces_[other].corner_of(from(side)) + 1) % 3};
}

std::optional<Side> Draft::find_side(int one, int other) const {
  for (const int f : faces_at_[one]) {
    if (faces_[f].has(other)) return Side{f, 3 - faces_[f].corner_of(one) - faces_[f].corner_of(other)};
  }
  return std::nullopt;
}

Fan Draft::fan_through(Side corner) const {
  const int vertex = faces_[corner.face].vertices[corner.k];
  Fan fan{{}, false};
  fan.corners.reserve(faces_at_[vertex].size());
  fan.corners.push_back(corner);
  // Anticlockwise until the fan closes, or else also the other way.
  for (const int way : {1, 2}) {
    for (Side at = corner; !fan.is_closed;) {
      const int next = neighbours_[at.face][(at.k + way) % 3];
      if (next < 0) break;
      at = {next, faces_[next].corner_of(vertex)};
      fan.is_closed = next == corner.face;
      if (!fan.is_closed) fan.corners.insert(way == 1 ? fan.corners.end() : fan.corners.begin(), at);
    }
  }
  return fan;
}

std::optional<Fan> Draft::fan_at(int vertex) const {
  const std::vector<int>& around = faces_at_[vertex];
  if (around.empty()) return std::nullopt;
  Fan fan = fan_through({around.front(), faces_[around.front()].corner_of(vertex)});
  if (fan.corners.size() != around.size()) return std::nullopt;
  return fan;
}

std::vector<Turn> Draft::unfold(const Fan& fan) const {
  std::vector<Turn> turns(fan.corners.size(), 1);
  for (std::size_t i = 1; i < turns.size(); ++i) {
    const auto [last, last_k] = fan.corners[i - 1];
    const auto [face, k] = fan.corners[i];
    const Vector2 there = -edge_of(faces_[last].places, (last_k + 1) % 3);
    const Vector2 here = edge_of(faces_[face].places, (k + 2) % 3);
    turns[i] = turns[i - 1];
    if (there != here) turns[i] *= direction_as_turn(there) * std::conj(direction_as_turn(here));
  }
  return turns;
}

bool Draft::is_outline(Side side) const {
  const std::optional<Side> twin = across(side);
  if (!twin) return true;
  const DraftFace& one = faces_[side.face];
  const DraftFace& other = faces_[twin->face];
  return one.panel != other.panel || one.tag != other.tag || one.side_tags[side.k] != one.tag ||
         one.places.col((side.k + 1) % 3) != other.places.col((twin->k + 2) % 3) ||
         one.places.col((side.k + 2) % 3) != other.places.col((twin->k + 1) % 3);
}

double Draft::fold_at(Side side) const {
  const std::optional<Side> twin = across(side);
  return twin ? faces_[side.face].folds[side.k] + faces_[twin->face].folds[twin->k] : 0;
}

double Draft::squared_size(Side side) const {
  const std::optional<Side> twin = across(side);
  return std::max(faces_[side.face].squared_size(side.k),
                  twin ? faces_[twin->face].squared_size(twin->k) : 0);
}

void Draft::move_markers(const Patch& patch, int first_added) {
  for (const int face : patch.removed) {
    for (const int m : markers_in_[face]) {
      Marker& marker = markers_[m];
      const auto home = std::ranges::max_element(patch.added, {}, [&](const DraftFace& added) {
        // A cut's patch may span panels, which then keep their faces.
        const bool is_same = added.panel == faces_[face].panel && added.places == faces_[face].places;
        return is_same ? 1 : barycentric_in(added.places, marker.place).minCoeff();
      });
      marker.face = first_added + static_cast<int>(home - patch.added.begin());
      markers_in_[marker.face].push_back(m);
    }
  }
}

void Draft::apply(const Edit& edit) {
  for (const Birth& birth : edit.births) {
    const PatternVertex from = vertices_[birth.from];
    const PatternVertex to = vertices_[birth.to];
    vertices_.push_back(
        {from.rest + birth.share * (to.rest - from.rest), edit.born_tag, std::min(from.leeway, to.leeway)});
    births_.push_back(birth);
    faces_at_.emplace_back();
  }
  for (const Patch& patch : edit.patches) {
    for (const int face : patch.removed) remove_face(face);
  }
  for (const Patch& patch : edit.patches) {
    const auto first = static_cast<int>(faces_.size());
    for (const DraftFace& face : patch.added) add_face(face);
    move_markers(patch, first);
  }
}

Draft::Result Draft::finish() const {
  Result result{{.markers = markers_}, {}, Points(3, face_count_), Points(3, face_count_)};
  Pattern& pattern = result.pattern;
  std::vector<int> numbers(vertices_.size());
  for (int v = 0; v < std::ssize(vertices_); ++v) {
    if (faces_at_[v].empty()) continue;
    numbers[v] = static_cast<int>(result.vertices.size());
    result.vertices.push_back(v);
    pattern.vertices.push_back(vertices_[v]);
  }
  for (int f = 0; f < std::ssize(faces_); ++f) {
    if (!is_alive_[f]) continue;
    const auto number = static_cast<int>(pattern.faces.size());
    for (int& vertex : pattern.faces.emplace_back(faces_[f]).vertices) vertex = numbers[vertex];
    for (const int m : markers_in_[f]) pattern.markers[m].face = number;
    result.folds.col(number) << fold_at({f, 0}), fold_at({f, 1}), fold_at({f, 2});
    result.field.col(number) = faces_[f].field.entries();
  }
  return result;
}

}  // namespace slipstick
