# Without libFuzzer they are declared all the same, for clang-tidy.
function(slipstick_fuzzer name)
  if(SLIPSTICK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

slipstick_fuzzer(meshes slipstick_geometry)
slipstick_fuzzer(inputs slipstick_core)
target_compile_definitions(fuzz_inputs PRIVATE SLIPSTICK_SOURCE="${PROJECT_SOURCE_DIR}")
