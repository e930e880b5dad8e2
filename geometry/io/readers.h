#pragma once

#include "geometry/io/mesh_builder.h"

// One reader for each format. They check syntax and indices; `read_mesh` checks the geometry. Elements of a
// higher order are read by their corners, and quadratic tetrahedra with the bulges of their edges.
namespace slipstick {

/// Formats 1, 2.2 and 4.1, text or binary.
void read_gmsh(const std::filesystem::path& path, MeshBuilder& mesh);

/// A .node file with the .ele file beside it, and the .face file if there is one. `path` is either of the
/// two.
void read_tetgen(const std::filesystem::path& path, MeshBuilder& mesh);

void read_vega(const std::filesystem::path& path, MeshBuilder& mesh);

/// Text or binary.
void read_medit(const std::filesystem::path& path, MeshBuilder& mesh);

/// Flat, or with parts and their instances.
void read_abaqus(const std::filesystem::path& path, MeshBuilder& mesh);

/// FEBio's formats 2.5 to 4.
void read_febio(const std::filesystem::path& path, MeshBuilder& mesh);

/// An unstructured grid or polygonal data, text or binary, up to version 5.1.
void read_legacy_vtk(const std::filesystem::path& path, MeshBuilder& mesh);

/// With its arrays in text, in base64 or raw, and compressed or not.
void read_vtu(const std::filesystem::path& path, MeshBuilder& mesh);

void read_obj(const std::filesystem::path& path, MeshBuilder& mesh);
void read_off(const std::filesystem::path& path, MeshBuilder& mesh);

/// Text or binary.
void read_stl(const std::filesystem::path& path, MeshBuilder& mesh);
void read_ply(const std::filesystem::path& path, MeshBuilder& mesh);

}  // namespace slipstick
