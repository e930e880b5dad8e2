#pragma once

#include <slipstick/contact_method.h>
#include <slipstick/friction_law.h>
#include <slipstick/material.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <optional>

#include "contact/detection/obstacle.h"
#include "contact/detection/site.h"
#include "contact/laws/elliptic_cone.h"
#include "fem/adaptive/sizing_settings.h"
#include "fem/assembly/hold.h"
#include "fem/cloth/sheet.h"
#include "fem/rigid/moments.h"
#include "fem/solids/prony.h"
#include "geometry/io/mesh_file.h"

// A scene as plain, validated values in SI units. docs/scene-keys.md gives the meaning of each.
// A `place` says where in the file a thing stands, for the errors that only show once meshes exist.
namespace slipstick {

using Signal = std::function<double(double time)>;
using VectorSignal = std::function<Vector3(double time)>;

/// What lies in the group and passes the test. It has one of the two, or both.
struct Selection {
  std::function<bool(const Vector3&)> contains;
  std::optional<std::string> group;
  std::string text;
  std::string place;
};

/// A part of a body with a material of its own.
template <class Material>
struct Region {
  std::string name;
  Selection where;
  Material material;
};

struct Anisotropy {
  FrictionEllipse ellipse;
  Vector3 direction;    ///< A unit vector, as placed.
  int second = nobody;  ///< Of two bodies, the one that it turns with. By default that is the later one.
};

/// Coulomb's two coefficients, or else a law or an anisotropy.
struct Friction {
  double at_rest = 0;
  double slipping = 0;
  std::shared_ptr<const FrictionLaw> law;
  std::optional<Anisotropy> anisotropy;
  std::string description;  ///< Of those two, for messages.

  bool is_coulomb() const { return !law && !anisotropy; }
  std::optional<double> initial_state() const { return law ? law->initial_state() : std::nullopt; }
};

/// What all kinds of body share.
struct BodySpec {
  std::string name;
  std::string place;
  double scale;
  Vector3
      stretch;  ///< By axis, and before `scale`. It is all ones unless the scene scales the axes differently.

  Matrix3 rotation;
  Vector3 translation;
  Vector3 velocity;
  Vector3 angular_velocity;
  std::optional<bool> welds;
  double mass_damping;
  double stiffness_damping;
  int subdivisions;
};

struct SolidSpec : BodySpec {
  struct BoxGrid {
    Vector3 size;
    std::array<int, 3> cells;
  };
  struct SphereGrid {
    double radius;
    int cells;
  };
  struct HemisphereGrid : SphereGrid {};
  struct CylinderGrid {
    double radius;
    double length;
    std::array<int, 2> cells;
  };
  struct MeshFile {
    std::filesystem::path path;
    std::optional<double> element_size;  ///< In the file's units.
    bool keeps_surface;
    bool repairs;
  };

  /// As placed.
  struct Refinement {
    Vector3 centre;
    double radius;
    double size;
    double growth;
  };

  struct Material {
    std::string model;
    double density;
    double young;  ///< As given, or else of the law at small strain.
    double poisson;
    bool nodal_volume;
    std::shared_ptr<const slipstick::Material> law;
    std::vector<PronyTerm> prony;
  };

  std::variant<BoxGrid, SphereGrid, HemisphereGrid, CylinderGrid, MeshFile> shape;
  std::optional<Refinement> refinement;
  std::vector<Region<Material>> regions;  ///< The first is all that the others leave.
  int order;                              ///< Of its elements: 1 or 2.
};

struct ClothSpec : BodySpec {
  struct Grid {
    Vector2 size;
    std::array<int, 2> cells;
  };

  /// N/m
  struct Springs {
    double structural;
    double shear;
    double bend;
  };

  struct Material {
    std::string model;                         ///< Or the fabric.
    double density;                            ///< Over the cloth's `thickness`.
    std::variant<SheetMaterial, Springs> law;  ///< With its directions as placed.
    double compression = 0;                    ///< Young's modulus through the thickness, Pa.
    bool assumes_compression = false;          ///< That is not given, and does not follow from isotropy.
  };

  struct Panels {
    std::optional<double> scale;  ///< m for each unit of the texture. By default the areas match.
  };

  struct Remeshing {
    SizingSettings sizing;
    std::function<Viewpoint(double time)> camera;  ///< May be empty.
    long interval;                                 ///< In steps.
    long max_faces;
    bool projects;
  };

  std::variant<Grid, std::filesystem::path> shape;
  double thickness;
  std::vector<Region<Material>> regions;  ///< As a solid's. All are shells, or there is one.
  std::optional<Panels> panels;
  std::optional<Vector2> strain_limits;  ///< On the principal stretches.
  std::optional<Remeshing> remeshing;
  bool yields = false;
  bool tears = false;

  bool changes_mesh() const { return remeshing || tears; }
  const SheetMaterial& shell_of(int region) const {
    return std::get<SheetMaterial>(regions[region].material.law);
  }
};

/// It has either a shape or a mesh, in its own axes and already scaled.
struct RigidSpec : BodySpec {
  std::optional<Shape> shape;
  std::shared_ptr<const TriangleMesh> mesh;
  VolumeMoments moments;
  double mass = 0;
  std::array<bool, 6> is_free{};  ///< Along the world's x, y and z, and then about them.
  RigidMotion motion;             ///< For the other axes.
  VectorSignal force;             ///< At its centre. This and the torque are empty if they are zero.
  VectorSignal torque;

  /// Of mass, as placed.
  Vector3 centre() const { return translation + rotation * moments.centre; }
  bool is_held() const { return std::ranges::count(is_free, false) > 0; }
};

struct WindSpec {
  VectorSignal velocity;
  double coefficient;  ///< Half the air's density times the drag coefficient, kg/m³.
};

struct PinSpec {
  std::string name;
  int body;
  Selection where;
  RigidMotion motion;
  bool has_pivot;  ///< If not, the pivot is the mean of its vertices.
  double until;
  std::array<Hold, 3> axes;
  std::array<bool, 3> moves;  ///< By axis: whether its motion moves some vertex along that.
  VectorSignal force;         ///< Empty if zero.
  int carrier = nobody;       ///< The rigid body that its vertices move with, in place of a motion.

  /// True for a roller or a plane of symmetry.
  bool has_loose_axis() const { return std::ranges::count(axes, Hold::loose) > 0; }
};

/// Has either a force or a pressure.
struct LoadSpec {
  std::string name;
  int body;
  Selection where;
  VectorSignal force;
  Signal pressure;
};

struct ProbeSpec {
  std::string name;
  std::string place;
  int body;
  std::variant<Selection, Vector3> target;
};

struct PairSpec {
  std::string name;  ///< "A.B", in the scene's order.
  int body;
  int other_body;  ///< Either this or the obstacle is `nobody`.
  int obstacle;
  Friction friction;
  double restitution = 0;

  bool covers(const ContactSite& site) const {
    return site.obstacle() == obstacle &&
           std::minmax(site.body, site.other_body) == std::minmax(body, other_body);
  }
};

struct MeasureSpec {
  std::string name;
  std::string place;
  std::string column;
  std::string reduce;
  double from;
  double to;
  std::optional<std::string> when;  ///< A condition on the columns, without which every row counts.
};

/// A closed form for one parameter or column, at this scene's parameters.
struct CurveSpec {
  std::string name;
  std::string place;
  std::string of;
  double value;  ///< NaN where it does not hold.
};

struct LabelSpec {
  std::string text;
  std::string unit;
};

struct LossSpec {
  struct Target {
    std::string place;
    std::string column;
    double value;
    double weight;
    std::optional<double> time;  ///< By default the end.
  };

  std::vector<Target> targets;
  std::optional<std::filesystem::path> trajectory;
  double trajectory_weight = 1;
};

enum class Integrator { backward_euler, bdf2, newmark, statics };

struct TimeSpec {
  double step;
  long steps;
  Integrator integrator;
  int max_halvings;                 ///< Zero if the scene's method may not halve a step.
  std::optional<int> substeps = 1;  ///< Empty if each step chooses them.
  double tolerance = 0;             ///< The relative error by which it does so.

  static constexpr int most_chosen_substeps = 4096;

  /// The longest that a substep can be, s.
  double substep() const { return step / substeps.value_or(1); }
  bool is_static() const { return integrator == Integrator::statics; }
};

/// How the contact problem of a step is solved.
struct SolverSpec {
  ContactMethodEntry method;
  Settings settings;
  double tolerance;
  std::optional<int> max_iterations;
  int max_strain_limit_solves = 30;  ///< In one contact pass.

  /// How often a step may be solved again, more tightly, for a contact that has sunk. Two resolve a light
  /// vertex of cloth beside a load of many tonnes.
  int max_tightenings = 2;

  int iteration_limit() const { return max_iterations.value_or(method.max_iterations); }

  /// Whether a solution with this residual counts as converged.
  bool accepts(const ContactSolution& solution, double residual) const {
    return solution.converged && std::isfinite(residual) &&
           (!method.solves_exact_cone || residual <= tolerance);
  }
};

struct ContactSpec {
  SolverSpec solver;
  Friction friction;
  std::vector<PairSpec> pairs;
  double stick_speed;
  bool self_contact;
  bool releases_pinched;
  double interference =
      0;  ///< s, over which solids that start overlapping are pushed apart. Zero refuses them.
  std::optional<bool> mortar;  ///< By default, where either solid is quadratic.

  bool is_coulomb() const {
    return friction.is_coulomb() && std::ranges::all_of(pairs, &Friction::is_coulomb, &PairSpec::friction);
  }
};

struct RealtimeSpec {
  int iterations = 1;
  std::string device = "cpu";     ///< As `slipstick devices` lists it, or without the number.
  std::optional<double> tethers;  ///< The most that a particle's distance from its pin may grow, as a ratio.
  std::optional<double> slip;     ///< The geometric method's fixed share. Empty for Coulomb's.
};

struct OutcomeSpec {
  double tilt;  ///< Degrees.
  double slip;  ///< Of the diagonal.
};

struct OutputSpec {
  double fps;
  std::vector<std::string> formats;
  std::optional<long> checkpoint_steps;
};

/// Its functions share evaluators with its copies, so each thread reads a scene of its own.
struct SceneSpec {
  std::string name;
  std::string source;  ///< What messages call the file.
  std::map<std::string, double> parameters;
  VectorSignal gravity;
  std::optional<WindSpec> wind;
  TimeSpec time;
  ContactSpec contact;
  std::optional<RealtimeSpec> realtime;
  std::vector<SolidSpec> solids;
  std::vector<RigidSpec> rigids;
  std::vector<ClothSpec> cloths;
  std::vector<Obstacle> obstacles;
  std::vector<PinSpec> pins;
  std::vector<LoadSpec> loads;
  std::vector<ProbeSpec> probes;
  std::vector<MeasureSpec> measures;
  std::vector<CurveSpec> curves;
  std::map<std::string, LabelSpec> labels;  ///< By parameter, measure or curve.
  LossSpec loss;
  OutcomeSpec outcome;
  OutputSpec output;

  std::string resolved;  ///< As TOML, with every default and override filled in.
  ReadingLog log;        ///< Of the obstacles' meshes.
};

/// Throws InputError if the scene has `[realtime]`, which `work` cannot take.
void refuse_realtime(const SceneSpec& scene, const std::string& work);

/// A scene as it was read, so that a study's runs all get the same one.
struct SceneText {
  std::string text;
  std::string source;
  std::filesystem::path folder;

  std::string name() const { return std::filesystem::path(source).stem().string(); }
  SceneSpec parse(const std::vector<std::string>& overrides) const;

  /// The curves alone, for which the rest of the scene need not be valid. None if the parameters are not.
  std::vector<CurveSpec> parse_curves(const std::vector<std::string>& overrides) const;
};

/// A scene's text with its overrides, so that it can be read again with other values.
struct SceneRecipe {
  SceneText text;
  std::vector<std::string> overrides;

  SceneSpec parse() const { return text.parse(overrides); }

  /// With a parameter or a dotted key at another value.
  SceneRecipe with(const std::string& name, double value) const;
};

/// Reads a file, or else takes the built-in scene of that name. Throws InputError.
SceneText find_scene(const std::string& file_or_example);

SceneSpec load_scene(const std::string& file_or_example, const std::vector<std::string>& overrides = {});

/// `folder` is where the text's relative paths start.
SceneSpec parse_scene(std::string_view text, const std::string& source, const std::filesystem::path& folder,
                      const std::vector<std::string>& overrides = {});

/// The `[contact]` table alone, from its defaults and overrides. `source` is for messages.
ContactSpec parse_contact(const std::string& source, const std::vector<std::string>& overrides);

}  // namespace slipstick
