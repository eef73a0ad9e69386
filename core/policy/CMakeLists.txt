sandpiper_layer(policy SEES base model LINKS nlohmann_json::nlohmann_json PkgConfig::re2)

set(profiles "")
foreach(name IN ITEMS standard locked-down project)
    set(file "${PROJECT_SOURCE_DIR}/resources/profiles/${name}.json")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(APPEND profiles "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_profiles.inc CONTENT "@profiles@" @ONLY)

set(runtimes_file "${PROJECT_SOURCE_DIR}/resources/runtimes.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${runtimes_file}")
file(READ "${runtimes_file}" runtimes)
file(CONFIGURE OUTPUT built_in_runtimes.inc CONTENT "R\"json(@runtimes@)json\"\n" @ONLY)

target_include_directories(sandpiper_policy PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
