add_executable(bare-window bare_window.cpp)
target_link_libraries(bare-window PRIVATE Qt6::Widgets)

add_library(paint-probe MODULE paint_probe.cpp)
target_link_libraries(paint-probe PRIVATE Qt6::Widgets)
set_target_properties(paint-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench-plugins/generic")

add_executable(sandpiper-bench cluster_bench.cpp creation_bench.cpp engine_bench.cpp files_bench.cpp long_line.cpp
               main.cpp probed_window.cpp serve_bench.cpp service_bench.cpp ssh_bench.cpp terminal_bench.cpp)
target_link_libraries(sandpiper-bench PRIVATE sandpiper_assurance sandpiper_test_support sandpiper_views)
add_dependencies(sandpiper-bench bare-window paint-probe sandpiper sandpiperctl)
