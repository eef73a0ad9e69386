sandpiper_layer(transport SEES base model LINKS CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto PkgConfig::libssh2
                EXCLUDE ssh/askpass)

add_executable(sandpiper-askpass ssh/askpass/main.cpp)
add_dependencies(sandpiper_transport sandpiper-askpass)
install(TARGETS sandpiper-askpass DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")

file(RELATIVE_PATH helper_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}/sandpiper")
target_compile_definitions(sandpiper_transport PRIVATE SANDPIPER_HELPER_FOLDER="${helper_folder}")
