sandpiper_layer(observer SEES base model store transport EXCLUDE enter)
# The observer itself does not use this file, and starts much sooner without the network libraries that it brings in.
set_source_files_properties(observation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# It runs in any image, whichever libraries that has.
add_executable(sandpiper-enter enter/main.cpp)
target_include_directories(sandpiper-enter PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(sandpiper-enter PRIVATE -fno-sanitize=all)
target_link_options(sandpiper-enter PRIVATE -fno-sanitize=all -static -s)
add_dependencies(sandpiper_observer sandpiper-enter)
install(TARGETS sandpiper-enter DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
