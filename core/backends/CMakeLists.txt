sandpiper_layer(backends SEES base model git permissions policy transport gateway LINKS nlohmann_json::nlohmann_json
                PkgConfig::re2 PkgConfig::yaml-cpp EXCLUDE local/init)

sandpiper_embed(backends tools)

# The first process of every built-in sandbox. It sees only the system's libraries, so it links none of ours.
add_executable(sandpiper-init local/init/main.cpp local/init/supervisor.cpp)
target_include_directories(sandpiper-init PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(sandpiper-init PRIVATE -fno-sanitize=all)
target_link_options(sandpiper-init PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
add_dependencies(sandpiper_backends sandpiper-init)
install(TARGETS sandpiper-init DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
