add_library(sandpiper_fuzz_targets STATIC answer_targets.cpp request_targets.cpp stream_targets.cpp targets.cpp
            team_targets.cpp text_targets.cpp transcript_targets.cpp)
target_link_libraries(sandpiper_fuzz_targets PUBLIC sandpiper_assurance sandpiper_monitor sandpiper_review
                      sandpiper_service nlohmann_json::nlohmann_json)
target_link_libraries(sandpiper_fuzz_targets PRIVATE sandpiper_unoptimised)

# Other builds compile these too, for the compiler's and clang-tidy's warnings.
foreach(name IN ITEMS parsers terminal)
    if(SANDPIPER_SANITIZE MATCHES "fuzzer")
        add_executable(${name}-fuzz ${name}_fuzz.cpp)
        target_link_options(${name}-fuzz PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name}-fuzz OBJECT ${name}_fuzz.cpp)
    endif()
endforeach()
target_link_libraries(parsers-fuzz PRIVATE sandpiper_fuzz_targets)
target_link_libraries(terminal-fuzz PRIVATE sandpiper_terminal)
