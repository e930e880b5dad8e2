// Runs the continuous collision test on files of Wang et al.'s Sample-Queries, and counts its errors.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

#include "geometry/collision/continuous.h"

namespace {

using slipstick::PairKind;

/// Eight rows, each of three fractions and the truth.
bool read_query(std::istream& in, Eigen::Matrix<double, 3, 8>& vertices, bool& collides) {
  std::string line;
  for (auto vertex : vertices.colwise()) {
    if (!std::getline(in, line)) return false;
    std::ranges::replace(line, ',', ' ');
    std::istringstream row(line);
    for (double& coordinate : vertex) {
      double denominator = 1;
      row >> coordinate >> denominator;
      coordinate /= denominator;
    }
    row >> collides;
  }
  return true;
}

}  // namespace

int main(int count, char** words) {
  int queries = 0;
  int collisions = 0;
  int missed = 0;
  int false_alarms = 0;
  for (const std::string path : std::span(words + 1, count - 1)) {
    const PairKind kind =
        path.find("edge-edge") != std::string::npos ? PairKind::edge_edge : PairKind::vertex_face;
    std::ifstream in(path);
    Eigen::Matrix<double, 3, 8> vertices;
    for (bool collides = false; read_query(in, vertices, collides); ++queries) {
      const bool found =
          slipstick::time_of_approach(kind, vertices.leftCols<4>(), vertices.rightCols<4>(), 0).has_value();
      collisions += collides ? 1 : 0;
      missed += collides && !found ? 1 : 0;
      false_alarms += found && !collides ? 1 : 0;
    }
  }
  fmt::print("{} queries, {} collisions: {} missed, {} false alarms\n", queries, collisions, missed,
             false_alarms);
  return queries > 0 && missed == 0 ? 0 : 1;
}
