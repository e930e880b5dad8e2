// Any bytes must give a sound mesh or an InputError. SLIPSTICK_FUZZ is the extension.

#include <algorithm>

#include "geometry/io/mesh_file.h"
#include "geometry/io/writers.h"
#include "geometry/mesh/inspect.h"
#include "tests/fuzz/trial_folder.h"

using namespace slipstick;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  static const testing::TrialFolder folder;
  static const std::string extension = testing::TrialFolder::reader();
  std::string_view bytes(data, size);
  // TetGen's three files come as one, with a form feed after each.
  for (const char* part : {"node", "ele", "face"}) {
    if (extension != "node") break;
    const std::size_t end = std::min(bytes.find('\f'), bytes.size());
    folder.write(std::string("a.") + part, bytes.substr(0, end));
    bytes.remove_prefix(std::min(end + 1, bytes.size()));
  }
  if (extension != "node") folder.write("a." + extension, bytes);
  ReadingLog log;
  const AnyMesh mesh = read_mesh(folder.path() / ("a." + extension), log);
  const MeshFacts facts = inspect(mesh);
  if (facts.elements == 0 || !std::isfinite(facts.area) || encode_gmsh(mesh).empty()) std::abort();
  return 0;
} catch (const InputError&) {
  return 0;
}
