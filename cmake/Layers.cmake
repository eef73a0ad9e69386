# sandpiper_layer(NAME [SEES layer...] [LINKS library...] [EXCLUDE folder])
#
# Builds the current folder as the static library sandpiper_NAME. Its files may include its own headers and those of
# the layers it SEES, and nothing else from core/ or views/: configuring fails on an include that crosses the line.
# The layer in core/backends/engine is named backend_engine, and so on.
function(sandpiper_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "SEES;LINKS")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/${arg_EXCLUDE}/")
    endif()

    foreach(source IN LISTS sources)
        file(STRINGS "${source}" includes REGEX "^#include \"(core|views|app)/")
        foreach(include IN LISTS includes)
            string(REGEX REPLACE "^#include \"(core/)?(backends/[a-z]+|[a-z]+)/.*" "\\2" layer "${include}")
            string(REPLACE "backends/" "backend_" layer "${layer}")
            if(NOT layer STREQUAL name AND NOT layer IN_LIST arg_SEES)
                message(SEND_ERROR "${source}: the layer '${name}' may not see '${layer}' (${include})")
            endif()
        endforeach()
    endforeach()

    list(TRANSFORM arg_SEES PREPEND sandpiper_)
    add_library(sandpiper_${name} STATIC ${sources})
    target_include_directories(sandpiper_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_link_libraries(sandpiper_${name} PUBLIC ${arg_SEES} PRIVATE ${arg_LINKS})
endfunction()

# sandpiper_embed(LAYER NAME) lets the layer include resources/NAME.json as a string, from built_in_NAME.inc.
function(sandpiper_embed layer name)
    set(file "${PROJECT_SOURCE_DIR}/resources/${name}.json")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    file(CONFIGURE OUTPUT built_in_${name}.inc CONTENT "R\"json(@text@)json\"\n" @ONLY)
    target_include_directories(sandpiper_${layer} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
