#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "geometry/fill/solid_file.h"
#include "geometry/fill/tetrahedralize.h"
#include "geometry/io/mesh_file.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/refine.h"
#include "geometry/mesh/repair.h"
#include "src/cli/console.h"
#include "src/results/mesh_export.h"

namespace slipstick::cli {
namespace {

Json range_of(const Spread& spread) {
  return {{"min", spread.least}, {"mean", spread.mean}, {"max", spread.greatest}};
}

void describe_facts(const MeshFacts& facts, Json& json, std::string& text) {
  json.update({{"kind", facts.has_tets ? "tetrahedra" : "triangles"},
               {"vertices", facts.vertices},
               {"elements", facts.elements},
               {"pieces", facts.pieces},
               {"area", facts.area},
               {"low", json_of(facts.low)},
               {"high", json_of(facts.high)},
               {"edge_length", range_of(facts.edges)},
               {"quality", range_of(facts.quality)},
               {"defects", Json::array()}});
  text += fmt::format("{} {} on {} vertices, in {} piece{}\n", facts.elements,
                      facts.has_tets ? "tetrahedra" : "triangles", facts.vertices, facts.pieces,
                      facts.pieces == 1 ? "" : "s");
  text += fmt::format("  from {} to {}\n  ", describe(facts.low), describe(facts.high));
  if (facts.volume) {
    json["volume"] = *facts.volume;
    text += fmt::format("volume {:.9g}, ", *facts.volume);
  }
  text += fmt::format("area {:.9g}\n  edges from {:.3g} to {:.3g}, mean {:.3g}\n", facts.area,
                      facts.edges.least, facts.edges.greatest, facts.edges.mean);
  text += fmt::format("  quality (1 is regular): mean {:.2g}, worst {:.2g} at {}\n", facts.quality.mean,
                      facts.quality.least, describe(facts.worst_place));
  for (const Defect& defect : facts.defects) {
    constexpr std::array kinds{"open", "branching", "one-sided", "flat", "self-intersecting", "folded"};
    json["defects"].push_back({{"kind", kinds.at(static_cast<std::size_t>(defect.kind))},
                               {"count", defect.count},
                               {"cause", defect.cause}});
    text += fmt::format("  defect: {}\n", defect.cause);
  }
}

void describe_groups(const Groups& groups, Json& json, std::string& text) {
  json["groups"] = Json::object();
  for (const auto& [name, cells] : groups) {
    constexpr std::array kinds{"points", "edges", "triangles", "tetrahedra"};
    Json counts;
    text += fmt::format("group \"{}\":", name);
    for (std::size_t k = 0; k < kinds.size(); ++k) {
      const std::size_t count = cells_with(k + 1, cells).size();
      if (count == 0) continue;
      text += fmt::format("{} {} {}", counts.empty() ? "" : ",", count, kinds.at(k));
      counts[kinds.at(k)] = count;
    }
    text += '\n';
    json["groups"][name] = counts;
  }
}

/// A volume mesh stays as it is, unless its edges are too long.
void fill_or_refine(AnyMesh& mesh, const FillOptions& options, const std::string& source, Notes& notes) {
  const std::optional<double> size = options.size;
  if (const auto* surface = std::get_if<TriangleMesh>(&mesh)) {
    mesh = tetrahedralize(*surface, options, source, notes);
    return;
  }
  auto& solid = std::get<TetMesh>(mesh);
  if (size && (25 * volume(solid) / std::pow(*size, 3) > max_tets ||
               !refine(solid, [&](const Vector3&) { return *size; }, {}))) {
    throw InputError(source, fmt::format("this element size needs more than {} tetrahedra", max_tets),
                     "Choose a larger size.");
  }
}

Exit describe_mesh(const Arguments& arguments) {
  const std::string& source = arguments.operand;
  const std::optional<double> size = arguments.positive("size");
  const std::optional<std::string> output = arguments.text("output");
  for (const std::string option : {"size", "keep-surface"}) {
    if (arguments.has(option) && !arguments.has("tetrahedralize"))
      throw InputError("--" + option, "it applies only with --tetrahedralize", "Add that option.");
  }
  if (arguments.has("weld") && arguments.has("no-weld"))
    throw InputError("--weld", "it contradicts --no-weld", "Keep one.");
  if (output) check_export(*output);

  ReadingLog log;
  const bool is_told = arguments.has("weld") || arguments.has("no-weld");
  const std::optional<bool> welds = is_told ? std::optional(arguments.has("weld")) : std::nullopt;
  AnyMesh mesh =
      arguments.has("repair") ? read_mended_mesh(source, log, welds) : read_mesh(source, log, welds);
  for (const std::filesystem::path& file : log.files) {
    if (std::error_code error; output && equivalent(file, *output, error))
      throw InputError(*output, "this is a file that is being read", "Choose another name with -o.");
  }
  if (arguments.has("tetrahedralize"))
    fill_or_refine(mesh, {size, arguments.has("keep-surface")}, source, log.notes);
  if (auto* solid = std::get_if<TetMesh>(&mesh)) name_cavities(*solid);
  std::ranges::for_each(log.notes, print_warning);

  Json json{{"status", "ok"}};
  std::string text = source + ": ";
  const MeshFacts facts = inspect(mesh);
  // No scene could use it.
  if (facts.has_tets && !facts.defects.empty()) refuse_defects(facts.defects, source);
  describe_facts(facts, json, text);
  std::visit([&](const auto& any) { describe_groups(any.groups, json, text); }, mesh);
  if (output) {
    for (const std::string& note : export_mesh(mesh, *output)) print_warning(log.notes.emplace_back(note));
    text += fmt::format("Wrote {}\n", *output);
  }
  json["warnings"] = log.notes;
  print_result(arguments, json, text);
  return Exit::done;
}

}  // namespace

Command mesh_command() {
  return {"mesh",
          "FILE",
          "Describes a mesh, and may fill or convert it.",
          {{"tetrahedralize", "",
            "Fills a closed surface. With --size, it also splits a volume mesh's longer edges."},
           {"size", "LENGTH",
            "The edge to remesh to, in the file's unit. Without it a surface keeps its own triangles."},
           {"keep-surface", "", "Never remeshes the surface."},
           {"repair", "", "Mends small holes and self-intersections."},
           {"weld", "", "Joins all coincident vertices."},
           {"no-weld", "", "Keeps them apart."},
           {"output", "FILE", "Writes the mesh, in the format of this extension.", 'o'}},
          describe_mesh,
          false};
}

}  // namespace slipstick::cli
