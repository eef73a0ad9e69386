cmake_minimum_required(VERSION 3.25)
project(Sandpiper VERSION 0.1.0 LANGUAGES CXX)

option(SANDPIPER_TESTS "Build the tests and benchmarks" ON)
option(SANDPIPER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(core)
add_subdirectory(views)
add_subdirectory(app)
if(SANDPIPER_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
