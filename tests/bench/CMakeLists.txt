add_executable(bare-window bare_window.cpp)
target_link_libraries(bare-window PRIVATE Qt6::Widgets)

foreach(probe IN ITEMS paint stall)
    add_library(${probe}-probe MODULE ${probe}_probe.cpp)
    target_link_libraries(${probe}-probe PRIVATE Qt6::Widgets)
    set_target_properties(${probe}-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                          "${PROJECT_BINARY_DIR}/bench-plugins/generic")
endforeach()

file(GLOB parts CONFIGURE_DEPENDS *_bench.cpp)
add_executable(sandpiper-bench ${parts} long_line.cpp main.cpp probed_window.cpp process_facts.cpp simulated_fleet.cpp
               ../views/window/driver.cpp)
target_link_libraries(sandpiper-bench PRIVATE sandpiper_assurance sandpiper_test_support sandpiper_views)
add_dependencies(sandpiper-bench bare-window paint-probe stall-probe sandpiper sandpiperctl)
