#include <fmt/format.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <optional>
#include <utility>

#include "geometry/calculus/rotation.h"
#include "geometry/io/abaqus_words.h"
#include "geometry/io/readers.h"
#include "geometry/mesh/split_cell.h"

namespace slipstick {
namespace {

using abaqus::Fields;
using abaqus::Keyword;
using abaqus::split_fields;

class AbaqusReader {
 public:
  explicit AbaqusReader(MeshBuilder& mesh) : mesh_(mesh), scopes_(1) {}

  /// An included file goes on where the other one stands, so the keyword in force is a member.
  void read(Scanner& in) {
    for (bool continues = false; !in.at_end();) {
      in_ = &in;
      const std::string_view line = in.line();
      budget_ += 4 * std::ssize(line);
      if (line.starts_with("**")) continue;
      if (!continues || line.starts_with('*')) fields_.clear();
      split_fields(line, fields_);
      if (fields_.empty()) continue;
      const bool is_keyword = fields_.front().starts_with('*');
      const bool is_short = keyword_.name == "*element" && std::ssize(fields_) <= type_.nodes;
      continues = line.ends_with(',') && !in.rest().empty() &&
                  (is_keyword ? goes_on(in) : is_short && !in.peek().empty() && !in.peek().starts_with('*'));
      if (!continues) is_keyword ? start(Keyword(fields_)) : read_data();
      ends_in_elements_ = !is_keyword && keyword_.name == "*element" && in.rest().empty();
    }
    in_ = &in;
  }

  void finish() {
    for (Scope& scope : scopes_) {
      if (!scope.is_part) add_cells(scope);
    }
    const auto instances = std::ranges::count(scopes_, false, &Scope::is_part) - 1;
    mesh_.has_parts = instances > 1;
    for (std::size_t s = 0; s < scopes_.size(); ++s) {
      if (!scopes_[s].is_part) add_groups(s, s == 0 || instances == 1 ? "" : scopes_[s].name + ".");
    }
  }

 private:
  enum class Of : std::uint8_t { nodes, elements, surface };

  struct Member {
    static constexpr int node = -1;
    static constexpr int whole = 0;
    static constexpr int back = 1;  ///< Of a shell, as CalculiX numbers its faces.
    static constexpr int front = 2;
    std::size_t scope;  ///< 0 is the scope of the set itself.
    long number;
    int side;  ///< Or from 1 to 6, a face of the element.
  };

  struct Set {
    std::string name;
    std::vector<Member> members;
    bool is_internal = false;
  };

  /// The file itself, a part or an instance. Each has its own numbers.
  struct Scope {
    std::string name;
    bool is_part = false;
    std::vector<Vector3> points;
    std::vector<std::pair<ElementType, std::array<long, 10>>>
        cells;  ///< By the nodes' numbers, which may come later.
    Numbering nodes{"node"};
    Numbering elements{"element"};
    std::map<std::pair<Of, std::string>, Set> sets;
    int first_vertex = 0;
    int first_cell = 0;
  };

  static bool goes_on(Scanner& in) {
    const std::string_view next = in.peek();
    return !next.empty() && std::isalpha(static_cast<unsigned char>(next.front())) != 0;
  }

  Scope& scope() { return scopes_[current_]; }

  /// Sets can name sets, and instances parts, so a short file could ask for any amount of memory.
  void spend(long items) {
    budget_ -= items;
    if (budget_ < 0) in_->fail("its sets and instances are too large for the file", "Export a flat mesh.");
  }

  std::optional<std::size_t> find_scope(std::string_view name, bool is_part) const {
    const auto found = scope_names_.find({is_part, lower_case(name)});
    return found == scope_names_.end() ? std::nullopt : std::optional(found->second);
  }

  std::size_t require_scope(const std::string& name, bool is_part) const {
    const auto found = find_scope(name, is_part);
    if (!found) in_->fail(fmt::format("there is no {} '{}'", is_part ? "part" : "instance", printable(name)));
    return *found;
  }

  void open_scope(const Keyword& keyword) {
    const bool is_part = keyword.name == "*part";
    Scope fresh = is_part ? Scope() : scopes_[require_scope(keyword["part"], true)];
    spend(100 + std::ssize(fresh.points) + std::ssize(fresh.cells));
    for (const auto& [key, set] : fresh.sets) spend(10 + std::ssize(set.members));
    fresh.name = keyword["name"];
    fresh.is_part = is_part;
    scope_names_[{is_part, lower_case(fresh.name)}] = current_ = scopes_.size();
    scopes_.push_back(std::move(fresh));
    placement_.clear();
    system_.clear();
  }

  /// The translation comes first, and then a turn in degrees about the line through two points.
  void close_scope() {
    const bool turns = placement_.size() == 10;
    if (!placement_.empty() && placement_.size() != 3 && !turns)
      in_->fail("an instance takes a translation of 3 numbers, and then a rotation of 7");
    placement_.resize(10, 0);
    const Vector3 pivot = Vector3::Map(&placement_[3]);
    const Vector3 axis = Vector3::Map(&placement_[6]) - pivot;
    const Matrix3 rotation = rotation_about(axis.normalized(), degree * placement_[9]);
    for (Vector3& point : scope().points) {
      point += Vector3::Map(placement_.data());
      if (turns) point = pivot + rotation * (point - pivot);
    }
    placement_.clear();
    system_.clear();
    current_ = 0;
  }

  void start(Keyword keyword) {
    static const Fields generators{"*ngen", "*nfill", "*ncopy", "*nmap", "*elgen", "*elcopy"};
    const std::string input = keyword["input"];
    const bool has_mesh = keyword.name == "*node" || keyword.name == "*element";
    if (keyword.name != "*include") {
      keyword_ = std::move(keyword);
      refuses_data_ = std::ranges::count(generators, keyword_.name) > 0 ||
                      (has_mesh && keyword_.has("system") && lower_case(keyword_["system"]) != "r");
      prepare();
      if (!has_mesh) return;
    }
    if (input.empty()) return;
    Scanner* outer = in_;
    read(mesh_.include(input, {}));
    mesh_.close();
    in_ = outer;
    fields_.clear();
  }

  void note_once(const std::string& note) {
    constexpr std::size_t most_notes = 20;
    if (mesh_.notes.size() < most_notes && std::ranges::count(mesh_.notes, note) == 0)
      mesh_.notes.push_back(note);
  }

  /// *SYSTEM gives an origin, and then perhaps a point on the x axis, and one in the xy plane.
  Eigen::Affine3d node_frame() const {
    if (system_.size() % 3 != 0 || system_.size() > 9) in_->fail("*SYSTEM takes up to three points");
    Eigen::Affine3d frame = Eigen::Affine3d::Identity();
    if (!system_.empty()) frame.translation() = Vector3::Map(system_.data());
    if (system_.size() <= 3) return frame;
    const Vector3 along = Vector3::Map(&system_[3]) - frame.translation();
    const Vector3 z = system_.size() == 9
                          ? along.cross(Vector3::Map(&system_[6]) - frame.translation()).normalized()
                          : Vector3::UnitZ();
    const Vector3 y = z.cross(along).normalized();
    if (y.isZero(0)) in_->fail("the points of *SYSTEM lie on one line");
    frame.linear() << y.cross(z), y, z;
    return frame;
  }

  void note_what_is_left_out() {
    const std::string& name = keyword_.name;
    if (keyword_.is_constraint())
      note_once(fmt::format("{} is not read, so what it joins is loose", printable(name)));
    if (keyword_.changes_mesh())
      note_once(fmt::format("{} is not read, so the mesh stays as it is listed", printable(name)));
    if (name == "*shellsection" || name == "*membranesection" || name == "*shellgeneralsection")
      has_shells_ = true;
    if (const std::optional<std::string> unknown = keyword_.unknown_parameter())
      note_once(fmt::format("the parameter '{}' of {} is unknown or ambiguous, and is ignored",
                            printable(*unknown), printable(name)));
    if (has_shells_ && has_volumes_)
      note_once("its shells beside the volume elements have no stiffness or mass here");
  }

  void prepare() {
    const std::string& name = keyword_.name;
    set_ = nullptr;
    if (name == "*system") system_.clear();
    if (name == "*node") frame_ = node_frame();
    note_what_is_left_out();
    if (name == "*part" || name == "*instance") open_scope(keyword_);
    if ((name == "*endpart" || name == "*endinstance") && current_ != 0) close_scope();
    if (name == "*node" || name == "*nset") open_set(Of::nodes, keyword_["nset"]);
    if (name == "*element" || name == "*elset") open_set(Of::elements, keyword_["elset"]);
    const std::string type = lower_case(keyword_["type"]);
    if (name == "*surface" && !keyword_.has("combine") &&
        (type.empty() || type == "element" || type == "node"))
      open_set(Of::surface, keyword_["name"]);
    if (name == "*surface" && set_ == nullptr)
      note_once(fmt::format("the surface '{}' is left out, since it {}", printable(keyword_["name"]),
                            keyword_.has("combine") ? "combines others" : "lists no faces or nodes"));
    if (name == "*nset" && keyword_.has("elset")) add_named(keyword_["elset"], Of::elements, Member::whole);
    if (name != "*element") return;
    const std::optional<ElementType> known = abaqus::element_type(type);
    if (!known) mesh_.refuse_cell(fmt::format("the element type {}", printable(keyword_["type"])));
    type_ = *known;
    has_volumes_ = has_volumes_ || type_.kind == CellKind::volume;
    if (type_.kind < CellKind::polygon)
      note_once(
          fmt::format("the elements of type {} have no stiffness or mass here", printable(keyword_["type"])));
  }

  void open_set(Of of, const std::string& name) {
    if (name.empty()) return;
    set_ = &scope().sets[{of, lower_case(name)}];
    set_->name = name;
    set_->is_internal = of == Of::elements && keyword_.has("internal") && name.starts_with('_');
    set_scope_ = keyword_.has("instance") ? require_scope(keyword_["instance"], false) : 0;
  }

  void read_data() {
    const std::string& name = keyword_.name;
    if (refuses_data_) {
      in_->fail(fmt::format("{} is not supported in this form", printable(name)),
                "Write the input file with plain Cartesian nodes and elements.");
    }
    if (name == "*node") return read_node();
    if (name == "*element") return read_element();
    if (name == "*instance" || name == "*system") {
      for (const std::string_view field : fields_)
        (name == "*system" ? system_ : placement_).push_back(field.empty() ? 0 : in_->to_real(field));
    }
    if (set_ == nullptr) return;
    if (name == "*surface") return read_surface();
    const Of of = name == "*nset" && !keyword_.has("elset") ? Of::nodes : Of::elements;
    const int side = of == Of::nodes ? Member::node : Member::whole;
    if (keyword_.has("generate")) return generate(side);
    for (const std::string_view field : fields_) add_named(field, of, side);
  }

  long filled_fields() const { return std::ssize(fields_) - std::ranges::count(fields_, ""); }

  void read_node() {
    if (fields_.size() < 3) in_->fail("a node needs a number and its coordinates");
    const auto triple_at = [&](Index first) {
      Vector3 triple = Vector3::Zero();
      for (Index k = first; k < std::min(first + 3, std::ssize(fields_)); ++k) {
        if (!fields_[k].empty()) triple[k - first] = in_->to_real(fields_[k]);
      }
      return triple;
    };
    // Only the three cosines of a normal may follow.
    if (filled_fields() > 4 && (filled_fields() != 7 || std::abs(triple_at(4).norm() - 1) > 0.01))
      in_->fail("this node has more than three coordinates", "Write decimals with points, not commas.");
    const Vector3 point = system_.empty() ? triple_at(1) : frame_ * triple_at(1);
    const long number = in_->to_integer(fields_.front());
    scope().nodes.add(number, static_cast<int>(scope().points.size()), *in_);
    scope().points.push_back(point);
    if (set_ != nullptr) set_->members.push_back({0, number, Member::node});
  }

  void read_element() {
    if (std::ssize(fields_) <= type_.nodes) {
      if (in_->rest().empty()) in_->fail_truncated();
      in_->fail(fmt::format("this element needs {} nodes", type_.nodes));
    }
    if (type_.kind == CellKind::volume && filled_fields() > type_.nodes + 1)
      in_->fail(fmt::format("this element has more than the {} nodes of its type", type_.nodes));
    std::array<long, 10> nodes{};
    // The middle node of a line stands second.
    const int stride = type_.kind == CellKind::line ? type_.nodes - 1 : 1;
    for (int k = 0; k < type_.kept(); ++k) nodes.at(k) = in_->to_integer(fields_[stride * k + 1]);

    const long number = in_->to_integer(fields_.front());
    scope().elements.add(number, static_cast<int>(scope().cells.size()), *in_);
    scope().cells.emplace_back(type_, nodes);
    if (set_ != nullptr) set_->members.push_back({0, number, Member::whole});
    has_mid_nodes_ = has_mid_nodes_ || type_.nodes > type_.corners;
  }

  void read_surface() {
    if (lower_case(keyword_["type"]) == "node") return add_named(fields_.front(), Of::nodes, Member::node);
    const std::string side = fields_.size() > 1 ? lower_case(fields_[1]) : "";
    const bool is_face = side.size() == 2 && side[0] == 's' && side[1] >= '1' && side[1] <= '6';
    if (is_face || side == "spos" || side == "sneg")
      return add_named(fields_.front(), Of::elements,
                       is_face          ? side[1] - '0'
                       : side == "spos" ? Member::front
                                        : Member::back);
    // Free faces and the edges of shells are left to Abaqus, and a part of a surface would mislead.
    if (std::exchange(set_->is_internal, true)) return;
    mesh_.notes.push_back(fmt::format(
        "the surface '{}' is left out, since it does not name the side of each face", printable(set_->name)));
  }

  /// A number or the name of a set, perhaps after the name of an instance and a dot.
  void add_named(std::string_view name, Of of, int side) {
    if (name.empty() || set_ == nullptr) return;
    std::size_t from = set_scope_;
    const std::size_t dot = name.find('.');
    if (const auto instance = find_scope(name.substr(0, dot), false);
        instance && dot != std::string_view::npos) {
      from = *instance;
      name.remove_prefix(dot + 1);
    }
    if (name.find_first_not_of("0123456789") == std::string_view::npos)
      return set_->members.push_back({from, in_->to_integer(name), side});
    const auto& sets = scopes_[from == 0 ? current_ : from].sets;
    const auto found = sets.find({of, lower_case(name)});
    if (found == sets.end()) in_->fail(fmt::format("the set '{}' is used but not defined", printable(name)));
    spend(std::ssize(found->second.members));
    for (const Member& member : std::vector(found->second.members))
      set_->members.push_back({member.scope == 0 ? from : member.scope, member.number, side});
  }

  /// A range may cover numbers that are not in use.
  void generate(int side) {
    if (fields_.size() < 2) in_->fail("GENERATE needs a first and a last number");
    const long first = in_->to_integer(fields_[0]);
    const long last = in_->to_integer(fields_[1]);
    const long stride = fields_.size() > 2 && !fields_[2].empty() ? in_->to_integer(fields_[2]) : 1;
    if (stride < 1 || last < first) in_->fail("GENERATE needs rising numbers");
    const Scope& source = scopes_[set_scope_ == 0 ? current_ : set_scope_];
    const auto& known = (side == Member::node ? source.nodes : source.elements).positions();
    const bool is_sparse = (last - first) / stride > std::ssize(known);
    spend(is_sparse ? std::ssize(known) : (last - first) / stride);
    const auto add = [&](long number) {
      if (number >= first && number <= last && (number - first) % stride == 0 && known.contains(number))
        set_->members.push_back({set_scope_, number, side});
    };
    for (long number = first; !is_sparse && number <= last; number += stride) add(number);
    for (auto entry = known.begin(); is_sparse && entry != known.end(); ++entry) add(entry->first);
  }

  void add_cells(Scope& scope) {
    scope.first_vertex = mesh_.vertex_count();
    scope.first_cell = mesh_.cell_count();
    for (const Vector3& point : scope.points) mesh_.add_vertex(point);
    std::vector<bool> is_used(scope.points.size(), false);
    for (const auto& [type, numbers] : scope.cells) {
      ElementNodes nodes{};
      for (int k = 0; k < type.kept(); ++k) {
        const int node = scope.nodes.at(numbers.at(k), *in_);
        is_used[node] = true;
        nodes.at(k) = scope.first_vertex + node;
      }
      mesh_.add_element(type, nodes);
    }
    // The format states no counts, so this is all that shows a file that was cut among its elements.
    if (ends_in_elements_ && !has_mid_nodes_ && std::ranges::count(is_used, false) > 0)
      in_->fail("the file ends within a line, and some nodes are in no element",
                "It may be truncated. If it is whole, end its last line.");
  }

  void add_member(const Scope& scope, const Member& member, bool as_nodes, std::vector<int>& group) {
    if (member.side == Member::node)
      return group.push_back(mesh_.add_point(scope.first_vertex + scope.nodes.at(member.number, *in_)));
    const int cell = scope.first_cell + scope.elements.at(member.number, *in_);
    std::vector<int> corners(mesh_.corners_of(cell).begin(), mesh_.corners_of(cell).end());
    if (as_nodes) {
      for (const int corner : corners) group.push_back(mesh_.add_point(corner));
    } else if (member.side == Member::whole) {
      group.push_back(cell);
    } else if (mesh_.kind_of(cell) != CellKind::volume &&
               (corners.size() < 3 || member.side > Member::front)) {
      note_once("a surface leaves out the edges of shells and beams that it names");
    } else {
      group.push_back(mesh_.add_side(side_of(mesh_.kind_of(cell), std::move(corners), member)));
    }
  }

  /// It is wound about the normal that leaves the element there.
  std::vector<int> side_of(CellKind kind, std::vector<int> corners, const Member& member) const {
    if (kind == CellKind::polygon) {
      if (member.side == Member::back) std::ranges::reverse(corners);
      return corners;
    }
    if (member.side > std::ssize(sides_of_cell(corners.size())))
      in_->fail(fmt::format("a surface names the face S{} of element {}, which has no such face", member.side,
                            member.number));
    std::vector<int> side = sides_of_cell(corners.size())[member.side - 1];
    for (int& corner : side) corner = corners[corner];
    return side;
  }

  /// A set of the assembly keeps its plain name from one of a part.
  void add_groups(std::size_t s, const std::string& prefix) {
    for (const auto& [key, set] : scopes_[s].sets) {
      if (set.is_internal) continue;
      const auto is_taken = [&, name = key.second](Of of) { return scopes_[0].sets.contains({of, name}); };
      const bool clashes =
          s > 0 && std::ranges::any_of(std::array{Of::nodes, Of::elements, Of::surface}, is_taken);
      std::vector<int>& group = mesh_.group((clashes ? scopes_[s].name + "." : prefix) + set.name);
      for (const Member& member : set.members)
        add_member(scopes_[member.scope == 0 ? s : member.scope], member, key.first == Of::nodes, group);
    }
  }

  MeshBuilder& mesh_;
  Scanner* in_ = nullptr;
  Fields fields_;
  std::deque<Scope> scopes_;  ///< The file's own comes first.
  std::map<std::pair<bool, std::string>, std::size_t> scope_names_;
  std::size_t current_ = 0;
  long budget_ = 4'000'000;
  bool ends_in_elements_ = false;
  bool has_mid_nodes_ = false;
  bool has_volumes_ = false;
  bool has_shells_ = false;  ///< With a section. Without one they only mark faces.

  // Of the keyword in force.
  Keyword keyword_;
  bool refuses_data_ = false;
  ElementType type_{CellKind::point, 1};
  Set* set_ = nullptr;
  std::size_t set_scope_ = 0;
  std::vector<double> placement_;
  std::vector<double> system_;
  Eigen::Affine3d frame_ = Eigen::Affine3d::Identity();
};

}  // namespace

void read_abaqus(const std::filesystem::path& path, MeshBuilder& mesh) {
  mesh.has_sided_groups = true;
  AbaqusReader reader(mesh);
  reader.read(mesh.open(path));
  reader.finish();
}

}  // namespace slipstick
