cmake_minimum_required(VERSION 3.25)
project(embedding LANGUAGES CXX)

find_package(slipstick REQUIRED)

add_executable(ramp ramp.cpp)
target_link_libraries(ramp PRIVATE slipstick::core)
