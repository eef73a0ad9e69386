sandpiper_layer(transport SEES base model LINKS Boost::headers CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto PkgConfig::libssh2
                EXCLUDE ssh/askpass)

# Beast costs as much to compile as all the rest.
set_source_files_properties(web_socket.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(sandpiper-askpass ssh/askpass/main.cpp)
add_dependencies(sandpiper_transport sandpiper-askpass)
install(TARGETS sandpiper-askpass DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")

set(helpers "${CMAKE_INSTALL_FULL_LIBEXECDIR}/sandpiper")
file(RELATIVE_PATH from_programs "${CMAKE_INSTALL_FULL_BINDIR}" "${helpers}")
file(RELATIVE_PATH from_library "${CMAKE_INSTALL_FULL_LIBDIR}/sandpiper" "${helpers}")
target_compile_definitions(sandpiper_transport PRIVATE SANDPIPER_HELPER_FOLDER="${from_programs}"
                           SANDPIPER_HELPERS_FROM_LIBRARY="${from_library}")
