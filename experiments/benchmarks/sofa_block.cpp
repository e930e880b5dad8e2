// The sliding block in SOFA. Usage: sofa_block CELLS PLUGIN_FOLDER
// Prints the CPU seconds of 100 steps, and the acceleration over the last 50.

#include <sofa/core/behavior/MechanicalState.h>
#include <sofa/defaulttype/VecTypes.h>
#include <sofa/helper/system/FileRepository.h>
#include <sofa/simpleapi/SimpleApi.h>
#include <sofa/simulation/Node.h>
#include <sofa/simulation/Simulation.h>
#include <sofa/simulation/graph/init.h>

#include <cmath>
#include <ctime>
#include <iostream>
#include <numbers>

namespace {

using sofa::simpleapi::createChild;
using sofa::simpleapi::createObject;
using sofa::simulation::Node;

constexpr double step = 0.01;

void add_contact_pipeline(const Node::SPtr& root) {
  createObject(root, "FreeMotionAnimationLoop");
  createObject(root, "LCPConstraintSolver", {{"mu", "0.3"}, {"tolerance", "1e-9"}, {"maxIt", "1000"}});
  for (const char* stage : {"CollisionPipeline", "BruteForceBroadPhase", "BVHNarrowPhase"})
    createObject(root, stage);
  createObject(root, "MinProximityIntersection", {{"alarmDistance", "0.005"}, {"contactDistance", "0.001"}});
  createObject(root, "CollisionResponse",
               {{"response", "FrictionContactConstraint"}, {"responseParams", "mu=0.3"}});
}

/// One triangle, a contact distance below the block.
void add_ground(const Node::SPtr& root) {
  const Node::SPtr ground = createChild(root, "ground");
  createObject(ground, "MeshTopology",
               {{"position", "-3 -0.001 -6  -3 -0.001 6  9 -0.001 0"}, {"triangles", "0 1 2"}});
  createObject(ground, "MechanicalObject");
  createObject(ground, "TriangleCollisionModel", {{"moving", "false"}, {"simulated", "false"}});
}

Node::SPtr add_block(const Node::SPtr& root, int cells) {
  const std::string across = std::to_string(cells + 1);
  createObject(createChild(root, "grid"), "RegularGridTopology",
               {{"name", "cells"},
                {"n", across + " " + std::to_string(2 * cells + 1) + " " + across},
                {"min", "-0.05 0 -0.05"},
                {"max", "0.05 0.2 0.05"}});
  Node::SPtr block = createChild(root, "block");
  createObject(block, "EulerImplicitSolver", {{"rayleighStiffness", "0.005"}, {"rayleighMass", "0"}});
  createObject(block, "SparseLDLSolver", {{"template", "CompressedRowSparseMatrixMat3x3d"}});
  createObject(block, "TetrahedronSetTopologyContainer",
               {{"name", "tets"}, {"position", "@/grid/cells.position"}});
  createObject(block, "TetrahedronSetTopologyModifier");
  createObject(block, "Hexa2TetraTopologicalMapping",
               {{"input", "@/grid/cells"}, {"output", "@tets"}, {"swapping", "true"}});
  createObject(block, "MechanicalObject");
  createObject(block, "TetrahedronSetGeometryAlgorithms");
  createObject(block, "DiagonalMass", {{"massDensity", "1000"}});
  createObject(block, "TetrahedronFEMForceField",
               {{"youngModulus", "1e7"}, {"poissonRatio", "0.3"}, {"method", "large"}});
  createObject(block, "PointCollisionModel");
  createObject(block, "LinearSolverConstraintCorrection");
  return block;
}

double mean_speed(const Node& block) {
  using State = sofa::core::behavior::MechanicalState<sofa::defaulttype::Vec3Types>;
  const auto velocities = dynamic_cast<State*>(block.getMechanicalState())->readVelocities();
  double sum = 0;
  for (const auto& velocity : velocities) sum += velocity.x();
  return sum / static_cast<double>(velocities.size());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  sofa::simulation::graph::init();
  sofa::helper::system::PluginRepository.addFirstPath(argv[2]);
  sofa::simpleapi::importPlugin("Sofa.Component");

  const Node::SPtr root = sofa::simpleapi::createRootNode(sofa::simpleapi::createSimulation(), "root");
  const double slope = 25 * std::numbers::pi / 180;
  root->setGravity({9.81 * std::sin(slope), -9.81 * std::cos(slope), 0});
  root->setDt(step);
  createObject(root, "RequiredPlugin", {{"name", "Sofa.Component"}});
  add_contact_pipeline(root);
  add_ground(root);
  const Node::SPtr block = add_block(root, std::stoi(argv[1]));
  sofa::simulation::node::initRoot(root.get());

  const auto speed_after_half = [&] {
    for (int i = 0; i < 50; ++i) sofa::simulation::node::animate(root.get(), step);
    return mean_speed(*block);
  };
  const std::clock_t start = std::clock();
  const double midway = speed_after_half();
  const double acceleration = (speed_after_half() - midway) / (50 * step);
  std::cout.precision(17);
  std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << ' ' << acceleration << std::endl;
  std::quick_exit(0);
}
