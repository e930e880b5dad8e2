# Everything that builds and tests Slipstick, without root. See docs/building.md.
name: slipstick
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - c-compiler
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - pkg-config
  # Libraries
  - arpack
  - cgal-cpp
  - eigen
  - fmt
  - hdf5
  - libboost-devel
  - libhwy
  - libiconv
  - liblzma-devel
  - lz4-c
  - muparser
  - nlohmann_json
  - nlopt
  - openblas
  - opencl-headers
  - openmpi
  - pugixml
  - suitesparse
  - tbb-devel
  - tetgen
  - tomlplusplus
  - vtk-base
  - zlib
  # Plots, and pictures without a display
  - ffmpeg
  - gnuplot
  - mesalib
  - xorg-xvfb-server
  # The Python package
  - python
  - pip
  - numpy
  - scipy
  # Tests
  - calculix
  - distributed
  - git
  - gmock
  - gmsh
  - gymnasium
  - ipykernel
  - matplotlib-base
  - nbclient
  - pandas
  - pytest
  - time
  - xdotool
  - pip:
      - nanobind>=3.1,<4
