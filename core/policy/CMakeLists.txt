sandpiper_layer(policy SEES base model LINKS nlohmann_json::nlohmann_json PkgConfig::re2)

sandpiper_embed(policy runtimes)

set(profiles "")
foreach(name IN ITEMS standard locked-down project agent)
    set(file "${PROJECT_SOURCE_DIR}/resources/profiles/${name}.json")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(APPEND profiles "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_profiles.inc CONTENT "@profiles@" @ONLY)
target_include_directories(sandpiper_policy PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
