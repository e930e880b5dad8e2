# Compiler settings shared by all targets, and the function that declares a layer.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The hot loops are vectorised by hand, so -O3 would only lengthen the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# No -march: Highway picks the instruction set at run time, and Eigen needs one set of flags throughout.
# Partial designated initialisers are the house style, hence no warning about them.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -fno-math-errno)
# Position-independent code would otherwise keep GCC from inlining any function that has external linkage.
add_compile_options(-fno-semantic-interposition)
if(SLIPSTICK_WERROR)
  add_compile_options(-Werror)
endif()

if(SLIPSTICK_SANITIZE)
  # The checks of every object's size and type take more time to compile than all the others.
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=object-size,vptr -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/library_pointers.txt>)
  add_link_options(${sanitizers})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# The kernels keep vectors in structs, which SVE and RVV do not allow. The SSE targets gain little on doubles.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# Most of the time of the compiler and of clang-tidy goes into headers, so each folder is one unit. The private names
# within a folder must therefore differ. Highway's kernels include themselves, and stand alone.
function(slipstick_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SLIPSTICK_BY_FOLDER} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "_kernels\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# slipstick_own_unit(NAME SOURCES...): takes sources out of a folder that would compile for more than about 40 s.
function(slipstick_own_unit name)
  if(SLIPSTICK_SPLIT_FOLDERS)
    set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
  endif()
endfunction()

# slipstick_layer(NAME SOURCES...): private headers are included from the repository's root,
# installed ones from the layer's include/.
function(slipstick_layer name)
  set(target slipstick_${name})
  add_library(${target} STATIC ${ARGN})
  add_library(slipstick::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
  target_precompile_headers(${target} PRIVATE <Eigen/SparseCore> <algorithm> <filesystem> <map> <memory>)
  if(SLIPSTICK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND name MATCHES "geometry|core")
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
      -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unguided.txt)
  endif()
  # GCC would leave the innermost parts of Eigen's 3 × 3 expressions as calls. This gains a tenth on cloth.
  if(NOT SLIPSTICK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND name MATCHES "fem|contact")
    target_compile_options(${target} PRIVATE --param=max-inline-insns-single=400 --param=inline-unit-growth=100)
  endif()
  slipstick_compile_by_folder(${target})
  # Eigen stays out of the files that are compiled for several instruction sets.
  list(FILTER ARGN INCLUDE REGEX "_kernels\\.cpp$")
  if(ARGN)
    set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
  install(TARGETS ${target} EXPORT slipstick)
endfunction()
