sandpiper_layer(base LINKS Iconv::Iconv nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::re2 PkgConfig::utf8proc
                spdlog::spdlog)
target_link_libraries(sandpiper_base PUBLIC fmt::fmt Threads::Threads tl::expected)

set(helpers "${CMAKE_INSTALL_FULL_LIBEXECDIR}/sandpiper")
file(RELATIVE_PATH from_programs "${CMAKE_INSTALL_FULL_BINDIR}" "${helpers}")
file(RELATIVE_PATH from_library "${CMAKE_INSTALL_FULL_LIBDIR}/sandpiper" "${helpers}")
target_compile_definitions(sandpiper_base PRIVATE SANDPIPER_HELPER_FOLDER="${from_programs}"
                           SANDPIPER_HELPERS_FROM_LIBRARY="${from_library}")
