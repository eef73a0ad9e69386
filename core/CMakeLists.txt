add_subdirectory(terminal)
