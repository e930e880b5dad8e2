cmake_minimum_required(VERSION 3.25)
project(own_law LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(slipstick REQUIRED)

add_executable(own_law slip_weakening.cpp)
target_link_libraries(own_law PRIVATE slipstick::cli)
