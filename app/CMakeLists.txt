file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(sandpiperctl ${cli_sources})
target_link_libraries(sandpiperctl PRIVATE sandpiper_fleet sandpiper_workspace CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(sandpiperctl PRIVATE SANDPIPER_VERSION="${PROJECT_VERSION}")

add_executable(sandpiper gui/main.cpp)
target_link_libraries(sandpiper PRIVATE sandpiper_views)
target_compile_definitions(sandpiper PRIVATE SANDPIPER_VERSION="${PROJECT_VERSION}")

install(TARGETS sandpiper sandpiperctl)
install(FILES "${PROJECT_SOURCE_DIR}/resources/sandpiper.desktop" DESTINATION "${CMAKE_INSTALL_DATADIR}/applications")
install(FILES "${PROJECT_SOURCE_DIR}/resources/icons/sandpiper.svg"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps")
