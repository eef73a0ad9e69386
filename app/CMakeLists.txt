file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(sandpiperctl ${cli_sources})
target_link_libraries(sandpiperctl PRIVATE sandpiper_assurance sandpiper_recorder sandpiper_review sandpiper_run
                      sandpiper_service CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::re2)
target_compile_definitions(sandpiperctl PRIVATE SANDPIPER_VERSION="${PROJECT_VERSION}")

# One text for each unit that is installed and the one that `--print-unit` fills in.
set(program "${CMAKE_INSTALL_FULL_BINDIR}/sandpiperctl")
foreach(command IN ITEMS serve team watch)
    set(unit_template "${PROJECT_SOURCE_DIR}/resources/sandpiper-${command}.service.in")
    configure_file("${unit_template}" sandpiper-${command}.service @ONLY)
    file(READ "${unit_template}" unit)
    file(GENERATE OUTPUT ${command}_unit.inc CONTENT "R\"unit(${unit})unit\"\n")
endforeach()
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sandpiper-serve.service" "${CMAKE_CURRENT_BINARY_DIR}/sandpiper-watch.service"
        DESTINATION lib/systemd/user)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sandpiper-team.service" DESTINATION lib/systemd/system)
install(FILES "${PROJECT_SOURCE_DIR}/resources/sandpiper.sysusers" DESTINATION lib/sysusers.d RENAME sandpiper.conf)
target_include_directories(sandpiperctl PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(sandpiper-gateway gateway/main.cpp)
target_link_libraries(sandpiper-gateway PRIVATE sandpiper_gateway sandpiper_store)
add_dependencies(sandpiper_gate sandpiper-gateway)

add_executable(sandpiper-terminal keeper/main.cpp)
target_link_libraries(sandpiper-terminal PRIVATE sandpiper_gate)
add_dependencies(sandpiper_run sandpiper-terminal)
add_executable(sandpiper-observer observer/main.cpp)
target_link_libraries(sandpiper-observer PRIVATE sandpiper_observer)
add_dependencies(sandpiper_gate sandpiper-observer)

add_executable(sandpiper-notify notify/main.cpp "${PROJECT_SOURCE_DIR}/views/common/desktop_notice.cpp")
set_target_properties(sandpiper-notify PROPERTIES AUTOMOC ON)
target_include_directories(sandpiper-notify PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(sandpiper-notify PRIVATE Qt6::DBus)
add_dependencies(sandpiperctl sandpiper-notify)

install(TARGETS sandpiper-gateway sandpiper-terminal sandpiper-observer sandpiper-notify
        DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")

# Qt's networking takes milliseconds to load, so the window loads it only when there is a team's recorder to follow.
add_library(sandpiper-team-link MODULE team_link/plugin.cpp team_link/qt_channel.cpp)
set_target_properties(sandpiper-team-link PROPERTIES AUTOMOC ON PREFIX "" CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(sandpiper-team-link PRIVATE sandpiper_base Qt6::WebSockets)
target_link_options(sandpiper-team-link PRIVATE LINKER:--no-undefined)
install(TARGETS sandpiper-team-link DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/sandpiper")

add_executable(sandpiper gui/main.cpp)
target_link_libraries(sandpiper PRIVATE sandpiper_views)
add_dependencies(sandpiper sandpiperctl sandpiper-team-link)
target_compile_definitions(sandpiper PRIVATE SANDPIPER_VERSION="${PROJECT_VERSION}")

install(TARGETS sandpiper sandpiperctl)

add_subdirectory(library)
