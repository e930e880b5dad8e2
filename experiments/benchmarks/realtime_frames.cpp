// Times the real-time solver. Usage: realtime_frames THREADS SCENE [KEY=VALUE...]
// Prints the seconds of a frame by a plain loop over springs, by the solver, and by the solver with the
// history's forces and energies; and then how far apart the first two end, m.

#include <fmt/format.h>
#include <tbb/global_control.h>

#include <chrono>

#include "fem/cloth/springs.h"
#include "fem/linear/serial_blas.h"
#include "src/model/discretise.h"
#include "src/realtime/solver.h"
#include "src/step/initial_state.h"
#include "src/step/step.h"

namespace {

using namespace slipstick;
using Single3 = Eigen::Vector3f;

/// The same substeps as one would first write them. It knows gravity, mass damping and fixed pins.
class PlainLoop {
 public:
  PlainLoop(const Model& model, const Discretisation& mesh)
      : substeps_(model.realtime.value_or(RealtimeSpec{}).iterations),
        step_(static_cast<float>(model.time.step / substeps_)),
        damping_(static_cast<float>(1 / (1 + mesh.bodies.front().mass_damping * step_))),
        gravity_(model.gravity(0).cast<float>()) {
    for (int i = 0; i < mesh.node_count(); ++i)
      particles_.push_back(
          {.position = mesh.rest.col(i).cast<float>(), .inverse_mass = static_cast<float>(1 / mesh.mass[i])});
    for (const auto& pin : mesh.pins) {
      for (const int node : pin.vertices.nodes) particles_[node].inverse_mass = 0;
    }
    for (const Springs::Spring& spring : mesh.cloths.front()->springs->all())
      springs_.push_back(
          {spring.nodes, static_cast<float>(spring.stiffness), static_cast<float>(spring.length)});
  }

  void frame() {
    for (int k = 0; k < substeps_; ++k) {
      for (const Spring& spring : springs_) {
        Particle& a = particles_[spring.ends[0]];
        Particle& b = particles_[spring.ends[1]];
        const Single3 line = b.predicted - a.predicted;
        const Single3 force = spring.stiffness * (1 - spring.length / (line.norm() + 1e-30F)) * line;
        a.force += force;
        b.force -= force;
      }
      for (Particle& own : particles_) {
        if (own.inverse_mass > 0)
          own.velocity = damping_ * (own.velocity + step_ * (gravity_ + own.inverse_mass * own.force));
        own.position += step_ * own.velocity;
        own.predicted = own.position + step_ * own.velocity;
        own.force.setZero();
      }
    }
  }

  Vector3 centre() const {
    Vector3 sum = Vector3::Zero();
    for (const Particle& own : particles_) sum += own.position.cast<double>();
    return sum / static_cast<double>(particles_.size());
  }

 private:
  struct Particle {
    Single3 position;
    Single3 predicted = position;
    Single3 velocity = Single3::Zero();
    Single3 force = Single3::Zero();
    float inverse_mass;
  };

  struct Spring {
    std::array<int, 2> ends;
    float stiffness;
    float length;
  };

  int substeps_;
  float step_;
  float damping_;
  Single3 gravity_;
  std::vector<Particle> particles_;
  std::vector<Spring> springs_;
};

/// The median, which leaves out a driver's compilation in the first frame.
template <class Work>
double seconds_of_frame(long frames, const Work& work) {
  std::vector<double> times(frames);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  dismiss_blas_threads();
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, std::stoul(argv[1]));
  const Model model(load_scene(argv[2], {argv + 3, argv + argc}));
  ReadingLog log;
  const State start = initial_state(model, discretise(model, log), log.notes);
  const long frames = model.time.steps;

  PlainLoop plain(model, *start.mesh);
  const double looping = seconds_of_frame(frames, [&] { plain.frame(); });
  particles::Solver solver(model, start);
  const double solving = seconds_of_frame(frames, [&] { solver.simulate(start); });
  solver.upload(start);
  State state = start;
  const double stepping = seconds_of_frame(frames, [&] { solver.step(state); });
  const Vector3 centre = (state.mesh->rest + state.displacement).rowwise().mean();
  fmt::print("{} {} {} {}\n", looping, solving, stepping, (centre - plain.centre()).norm());
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
