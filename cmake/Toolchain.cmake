set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A layer is compiled without waiting for the layers below it.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Parsing Qt's and the JSON library's headers costs more than our own code does, so files are compiled in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "How many files are compiled as one unit")

find_program(SANDPIPER_CCACHE ccache)
if(SANDPIPER_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${SANDPIPER_CCACHE}")
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # False alarms inside std::string and std::optional, and about types private to one file of a batch.
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-subobject-linkage)
endif()

add_compile_definitions(QT_NO_KEYWORDS)

if(SANDPIPER_SANITIZE)
    add_compile_options(-fsanitize=${SANDPIPER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${SANDPIPER_SANITIZE})
endif()
