sandpiper_layer(transport SEES base model LINKS Boost::headers CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto PkgConfig::libssh2
                EXCLUDE ssh/askpass)

# Beast costs as much to compile as all the rest.
set_source_files_properties(http/web_socket.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(sandpiper-askpass ssh/askpass/main.cpp)
add_dependencies(sandpiper_transport sandpiper-askpass)
install(TARGETS sandpiper-askpass DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
