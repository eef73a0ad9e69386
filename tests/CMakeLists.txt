set(CMAKE_AUTOMOC ON)

# The tests' own code mostly waits, and optimising it would only slow the build down. The support library is
# optimised all the same: the linker would take its copies of shared templates, and slow the benchmarks down.
add_library(sandpiper_unoptimised INTERFACE)
target_compile_options(sandpiper_unoptimised INTERFACE $<$<CONFIG:Release>:-O0>)

# sandpiper_suite(NAME library...) builds the folder NAME into one executable. Each test class in it, named in an
# SP_REGISTER_TEST line, is one CTest test.
function(sandpiper_suite name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/*.h)
    add_executable(${name}-tests ${sources})
    target_link_libraries(${name}-tests PRIVATE sandpiper_test_support sandpiper_unoptimised ${ARGN})
    foreach(source IN LISTS sources)
        file(STRINGS "${source}" registrations REGEX "^SP_REGISTER_TEST")
        foreach(registration IN LISTS registrations)
            string(REGEX REPLACE ".*\\((.*)\\).*" "\\1" class "${registration}")
            add_test(NAME ${name}.${class} COMMAND ${name}-tests ${class})
            set_tests_properties(${name}.${class} PROPERTIES TIMEOUT 600)
            # The longest start first, or the last of them would run alone.
            if(class MATCHES "Contract$")
                set_tests_properties(${name}.${class} PROPERTIES COST 100 TIMEOUT 1500)
            endif()
            # A recorder looks into every agent's container on its hosts, which would disturb the other tests.
            if(class MATCHES "^(Recorder|OperatorWindow|TeamWindow)Test$")
                set_tests_properties(${name}.${class} PROPERTIES RUN_SERIAL ON)
            endif()
            # Two windows on one display would take the focus from each other.
            if(name STREQUAL "views")
                set_tests_properties(${name}.${class} PROPERTIES RESOURCE_LOCK display)
            endif()
        endforeach()
    endforeach()
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(sandpiper_test_support STATIC ${support})
target_include_directories(sandpiper_test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(sandpiper_test_support PUBLIC SANDPIPER_RIG="${CMAKE_CURRENT_SOURCE_DIR}/rig")
target_link_libraries(sandpiper_test_support PUBLIC Qt6::Test sandpiper_recorder sandpiper_review sandpiper_run
                      nlohmann_json::nlohmann_json)

sandpiper_suite(core sandpiper_fuzz_targets sandpiper_service sandpiper_terminal Qt6::WebSockets)
sandpiper_suite(cli)
sandpiper_suite(views sandpiper_views Qt6::DBus)
add_dependencies(views-tests sandpiper)
foreach(suite IN ITEMS core cli views)
    add_dependencies(${suite}-tests sandpiperctl)
endforeach()

add_executable(vt-dump tools/vt_dump.cpp)
target_link_libraries(vt-dump PRIVATE sandpiper_base sandpiper_terminal)
add_dependencies(core-tests vt-dump)

# The object is for the compiler's and clang-tidy's warnings.
add_library(outside OBJECT outside/main.cpp)
target_link_libraries(outside PRIVATE sandpiper_library)
if(NOT SANDPIPER_SANITIZE)
    add_test(NAME installed.Outside COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/outside/run" "${PROJECT_BINARY_DIR}")
endif()

add_subdirectory(fuzz)
add_subdirectory(bench EXCLUDE_FROM_ALL)
