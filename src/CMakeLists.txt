# The built-in scenes become string literals.
function(slipstick_embed_scenes output folder)
  set(scenes "")
  foreach(name ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name}.toml)
    file(READ ${folder}/${name}.toml text)
    string(APPEND scenes "{\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@scenes@" @ONLY)
endfunction()
slipstick_embed_scenes(examples.inc scene/examples ball cantilever conveyor drape fingers flag incline press swing)
slipstick_embed_scenes(friction_tests.inc studies/scoreboard capstan cloth creep friction_angle grasp heading partial_slip
  stack stopping tipping)

add_subdirectory(realtime/core)

slipstick_layer(core
  adjoint/adjoint_growth.cpp
  adjoint/adjoint_solver.cpp
  adjoint/backward_pass.cpp
  adjoint/contact_rows.cpp
  adjoint/force_jacobian.cpp
  adjoint/friction_slopes.cpp
  adjoint/kinks.cpp
  adjoint/observable.cpp
  adjoint/reverse_contacts.cpp
  adjoint/reverse_levers.cpp
  adjoint/reverse_rigids.cpp
  adjoint/sensitivities.cpp
  adjoint/variables.cpp
  diagnostics/advice.cpp
  diagnostics/locked_folds.cpp
  diagnostics/hard_contacts.cpp
  diagnostics/locking.cpp
  diagnostics/merge_notes.cpp
  diagnostics/observables.cpp
  diagnostics/run_statistics.cpp
  diagnostics/units.cpp
  diagnostics/vibration.cpp
  fclib/hdf5_file.cpp
  fclib/read_fclib.cpp
  fclib/write_fclib.cpp
  library/background.cpp
  library/queries.cpp
  library/scene.cpp
  library/simulation.cpp
  library/steering.cpp
  model/body.cpp
  model/cloth_body.cpp
  model/discretisation.cpp
  model/discretise.cpp
  model/meshing.cpp
  model/overlap.cpp
  model/patterns.cpp
  model/rigid_body.cpp
  model/scene_facts.cpp
  model/selections.cpp
  model/solid_body.cpp
  realtime/attachments.cpp
  realtime/bookkeeping.cpp
  realtime/cpu_device.cpp
  realtime/fan_slots.cpp
  realtime/particle_mesh.cpp
  realtime/patch_marks.cpp
  realtime/placements.cpp
  realtime/prepare.cpp
  realtime/solver.cpp
  realtime/spring_kernels.cpp
  realtime/watch_kernels.cpp
  remesh/adapt.cpp
  remesh/projection.cpp
  remesh/revision.cpp
  remesh/transfer.cpp
  results/assessment.cpp
  results/checkpoint.cpp
  results/columns.cpp
  results/condition.cpp
  results/contact_fields.cpp
  results/folder.cpp
  results/frames.cpp
  results/grids.cpp
  results/history_file.cpp
  results/measure.cpp
  results/mesh_export.cpp
  results/mode_files.cpp
  results/outcome.cpp
  results/labels.cpp
  results/plot.cpp
  results/plot_axis.cpp
  results/plot_format.cpp
  results/plot_script.cpp
  results/rigid_grid.cpp
  results/stress_fields.cpp
  results/summary.cpp
  results/surface_files.cpp
  results/table.cpp
  results/vtk_grid.cpp
  results/vtu.cpp
  run/drag.cpp
  run/paced_run.cpp
  run/run.cpp
  run/running_scene.cpp
  scene/body_keys.cpp
  scene/conversions.cpp
  scene/csv.cpp
  scene/examples.cpp
  scene/expression.cpp
  scene/key.cpp
  scene/keyframes.cpp
  scene/migration.cpp
  scene/model_keys.cpp
  scene/names.cpp
  scene/numeric_keys.cpp
  scene/overrides.cpp
  scene/quantities.cpp
  scene/read_adaptive.cpp
  scene/read_bodies.cpp
  scene/read_contact.cpp
  scene/read_friction.cpp
  scene/read_material.cpp
  scene/read_realtime.cpp
  scene/read_results.cpp
  scene/read_rigid.cpp
  scene/read_scene.cpp
  scene/read_selections.cpp
  scene/reference.cpp
  scene/resolve.cpp
  scene/scene_files.cpp
  scene/schema.cpp
  scene/signals.cpp
  scene/stored_scene.cpp
  scene/toml.cpp
  scene/value.cpp
  scene/version.cpp
  step/accounts.cpp
  step/advance.cpp
  step/balance.cpp
  step/carried_bodies.cpp
  step/compression.cpp
  step/contact_passes.cpp
  step/contact_sites.cpp
  step/contact_weights.cpp
  step/derived_state.cpp
  step/discrete_gradient.cpp
  step/dynamic_part.cpp
  step/failure.cpp
  step/footing.cpp
  step/forces.cpp
  step/friction_choice.cpp
  step/friction_state.cpp
  step/gross_slip.cpp
  step/infeasibility.cpp
  step/initial_state.cpp
  step/integrator.cpp
  step/lagged_force.cpp
  step/loads.cpp
  step/obstacle_motion.cpp
  step/overrun.cpp
  step/part.cpp
  step/reused_factorisation.cpp
  step/riding.cpp
  step/rigid_step.cpp
  step/rigid_unknowns.cpp
  step/slip_distance.cpp
  step/static_part.cpp
  step/static_scales.cpp
  step/step.cpp
  step/step_contacts.cpp
  step/step_detection.cpp
  step/step_laws.cpp
  step/step_problem.cpp
  step/step_report.cpp
  step/strain_limit_iteration.cpp
  step/substeps.cpp
  step/unknowns.cpp
  step/warped_inverse.cpp
  step/workspace.cpp
  studies/compare.cpp
  studies/compare_step.cpp
  studies/contenders.cpp
  studies/converge.cpp
  studies/demo.cpp
  studies/fit.cpp
  studies/gradient.cpp
  studies/grid.cpp
  studies/journal.cpp
  studies/loss.cpp
  studies/minimise.cpp
  studies/pool.cpp
  studies/recording.cpp
  studies/refinement.cpp
  studies/richardson.cpp
  studies/rigid_block.cpp
  studies/run_record.cpp
  studies/scoreboard/friction_tests.cpp
  studies/scoreboard/scoreboard.cpp
  studies/search_space.cpp
  studies/side_by_side.cpp
  studies/sweep.cpp
  studies/sweep_plots.cpp
  studies/sweep_table.cpp
  studies/threshold.cpp
  studies/track.cpp
  studies/uncertainty.cpp
  studies/worker.cpp
  system/linux.cpp)
slipstick_own_unit(gradients studies/gradient.cpp studies/loss.cpp studies/recording.cpp)
slipstick_own_unit(fits studies/fit.cpp studies/minimise.cpp studies/search_space.cpp studies/uncertainty.cpp)
slipstick_own_unit(sweeps studies/grid.cpp studies/journal.cpp studies/pool.cpp studies/run_record.cpp studies/sweep.cpp
  studies/sweep_plots.cpp studies/sweep_table.cpp studies/worker.cpp)
slipstick_own_unit(comparisons studies/compare.cpp studies/compare_step.cpp studies/contenders.cpp studies/side_by_side.cpp)
slipstick_own_unit(balance step/balance.cpp step/discrete_gradient.cpp step/forces.cpp step/lagged_force.cpp step/loads.cpp
  step/reused_factorisation.cpp step/unknowns.cpp step/warped_inverse.cpp step/workspace.cpp)
slipstick_own_unit(rigid_steps step/rigid_step.cpp step/rigid_unknowns.cpp)
slipstick_own_unit(rigid_adjoint adjoint/reverse_levers.cpp adjoint/reverse_rigids.cpp)
slipstick_own_unit(laws step/contact_sites.cpp step/friction_choice.cpp step/friction_state.cpp step/step_laws.cpp)
slipstick_own_unit(passes step/compression.cpp step/contact_passes.cpp
  step/contact_weights.cpp step/infeasibility.cpp step/obstacle_motion.cpp step/step_contacts.cpp
  step/step_detection.cpp step/step_problem.cpp
  step/strain_limit_iteration.cpp)
target_include_directories(slipstick_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(slipstick_core
  PUBLIC slipstick_contact
  PRIVATE ZLIB::ZLIB HDF5::HDF5 muparser::muparser imported::nlopt tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json
          VTK::CommonCore VTK::CommonDataModel VTK::IOXML hwy::hwy ${CMAKE_DL_LIBS})
target_sources(slipstick_core PRIVATE $<TARGET_OBJECTS:slipstick_realtime_core>)
target_compile_definitions(slipstick_core PRIVATE SLIPSTICK_VERSION="${PROJECT_VERSION}")
if(SLIPSTICK_MPI)
  target_sources(slipstick_core PRIVATE studies/ranks_mpi.cpp)
  target_link_libraries(slipstick_core PRIVATE MPI::MPI_C)
  target_compile_definitions(slipstick_core PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
else()
  target_sources(slipstick_core PRIVATE studies/ranks_none.cpp)
endif()

slipstick_layer(cli
  cli/check_command.cpp
  cli/command_line.cpp
  cli/compare_command.cpp
  cli/console.cpp
  cli/converge_command.cpp
  cli/demo_command.cpp
  cli/devices_command.cpp
  cli/examples_command.cpp
  cli/fit_command.cpp
  cli/gradient_command.cpp
  cli/inverse_options.cpp
  cli/keys_command.cpp
  cli/mesh_command.cpp
  cli/modes_command.cpp
  cli/prepare_command.cpp
  cli/program.cpp
  cli/progress.cpp
  cli/run_command.cpp
  cli/scoreboard_command.cpp
  cli/solve_command.cpp
  cli/sweep_command.cpp
  cli/threshold_command.cpp
  cli/viewer_commands.cpp
  cli/watched_run.cpp)
target_link_libraries(slipstick_cli
  PUBLIC slipstick_core
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json TBB::tbb)

target_precompile_headers(slipstick_cli PRIVATE <nlohmann/json.hpp>)

add_executable(slipstick cli/main.cpp)
target_link_libraries(slipstick PRIVATE slipstick_cli)
install(TARGETS slipstick)

if(SLIPSTICK_VIEWER)
  add_subdirectory(viewer)
endif()
if(SLIPSTICK_PYTHON)
  add_subdirectory(python)
endif()
