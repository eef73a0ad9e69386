# The one installed header, and a library that exports nothing else.
include(CMakePackageConfigHelpers)

add_library(sandpiper_library SHARED console.cpp)
set_target_properties(sandpiper_library PROPERTIES OUTPUT_NAME sandpiper EXPORT_NAME Core SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_compile_features(sandpiper_library INTERFACE cxx_std_17)
target_include_directories(sandpiper_library PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(sandpiper_library PRIVATE sandpiper_gate)
target_link_options(sandpiper_library PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Sandpiper")
write_basic_package_version_file(SandpiperConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS sandpiper_library EXPORT Sandpiper LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/sandpiper")
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT Sandpiper NAMESPACE Sandpiper:: FILE SandpiperConfig.cmake DESTINATION "${package_folder}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/SandpiperConfigVersion.cmake" DESTINATION "${package_folder}")
