# What is installed besides the programs, and the Debian package that installer/package makes.

set(resources "${PROJECT_SOURCE_DIR}/resources")
set(data "${CMAKE_INSTALL_DATADIR}")
install(FILES "${resources}/sandpiper.desktop" DESTINATION "${data}/applications")
install(FILES "${resources}/icons/sandpiper.svg" DESTINATION "${data}/icons/hicolor/scalable/apps")
install(FILES "${resources}/org.sandpiper.sandpiper.metainfo.xml" DESTINATION "${data}/metainfo")
install(FILES "${resources}/completions/sandpiperctl.bash" DESTINATION "${data}/bash-completion/completions"
        RENAME sandpiperctl)
install(FILES "${resources}/completions/_sandpiperctl" DESTINATION "${data}/zsh/vendor-completions")
install(FILES "${resources}/completions/sandpiperctl.fish" DESTINATION "${data}/fish/vendor_completions.d")
install(PROGRAMS installer/allow-sandboxes DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")
install(FILES CHANGELOG.md README.md DESTINATION "${data}/doc/sandpiper")
install(DIRECTORY docs DESTINATION "${data}/doc/sandpiper")

add_custom_command(
    OUTPUT sandpiper.1.gz sandpiperctl.1.gz
    COMMAND gzip -9nc "${resources}/sandpiper.1" > sandpiper.1.gz
    COMMAND sandpiperctl --manual > sandpiperctl.1
    COMMAND gzip -9nf sandpiperctl.1
    DEPENDS sandpiperctl "${resources}/sandpiper.1")
add_custom_target(manual-pages ALL DEPENDS sandpiper.1.gz sandpiperctl.1.gz)
install(FILES "${PROJECT_BINARY_DIR}/sandpiper.1.gz" "${PROJECT_BINARY_DIR}/sandpiperctl.1.gz"
        DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

if(NOT SANDPIPER_MAINTAINER)
    return()
endif()

string(TIMESTAMP today "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${PROJECT_BINARY_DIR}/changelog" "sandpiper (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
           "  * Version ${PROJECT_VERSION}.\n\n -- ${SANDPIPER_MAINTAINER}  ${today}\n")
execute_process(COMMAND gzip -9nf "${PROJECT_BINARY_DIR}/changelog" COMMAND_ERROR_IS_FATAL ANY)
install(FILES "${PROJECT_BINARY_DIR}/changelog.gz" installer/debian/copyright DESTINATION "${data}/doc/sandpiper")
install(FILES installer/debian/lintian-overrides DESTINATION "${data}/lintian/overrides" RENAME sandpiper)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "${SANDPIPER_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "console for the sandboxes that AI agents work in")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "One table shows every sandbox on every host, and opens any of them to a\n"
    "terminal, its files, what the agent changed and what it ran. It works with\n"
    "Docker, Podman, sandboxd, SSH hosts, Kubernetes and Daytona, and makes\n"
    "sandboxes of its own without any of them.")
list(JOIN CPACK_DEBIAN_PACKAGE_DESCRIPTION "" CPACK_DEBIAN_PACKAGE_DESCRIPTION)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, fonts-dejavu-core, qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, fonts-inter, fonts-jetbrains-mono, libsecret-tools"
                                    "openssh-client, poppler-utils, qt6-wayland")
list(JOIN CPACK_DEBIAN_PACKAGE_RECOMMENDS ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/installer/debian/postinst")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
