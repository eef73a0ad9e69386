# A project of its own, which knows Sandpiper only as it is installed.
cmake_minimum_required(VERSION 3.16)
project(Outside LANGUAGES CXX)

find_package(Sandpiper 0.1 REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE Sandpiper::Core)
