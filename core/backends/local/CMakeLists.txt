sandpiper_layer(backend_local SEES base model files git policy transport gateway backend_common backend_shell
                LINKS nlohmann_json::nlohmann_json EXCLUDE init)

# The first process of every built-in sandbox. It sees only the system's libraries, so it links none of ours.
add_executable(sandpiper-init init/main.cpp init/supervisor.cpp)
target_include_directories(sandpiper-init PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(sandpiper-init PRIVATE -fno-sanitize=all)
target_link_options(sandpiper-init PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
add_dependencies(sandpiper_backend_local sandpiper-init)
install(TARGETS sandpiper-init DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
