sandpiper_layer(gateway SEES base model permissions policy transport
                LINKS CURL::libcurl nlohmann_json::nlohmann_json PkgConfig::re2 EXCLUDE door)

# It runs in any image, whichever libraries that has.
add_executable(sandpiper-door door/main.cpp door/tunnel.cpp)
target_include_directories(sandpiper-door PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(sandpiper-door PRIVATE tl::expected)
target_compile_options(sandpiper-door PRIVATE -fno-sanitize=all)
target_link_options(sandpiper-door PRIVATE -fno-sanitize=all -static -s)
add_dependencies(sandpiper_gateway sandpiper-door)
install(TARGETS sandpiper-door DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
