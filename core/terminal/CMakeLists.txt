sandpiper_layer(terminal LINKS PkgConfig::utf8proc)

# Every byte of output passes through most of these files, and only within one batch can their calls be inlined.
set_target_properties(sandpiper_terminal PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(sandpiper_terminal PRIVATE -fno-semantic-interposition)
