skerry_find_package(CLI11 2.1)

# libskerry hides platform/, so the program has its own copy of what it needs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(skerry_commands OBJECT ${sources} ../src/platform/memory_file.cpp)
target_include_directories(skerry_commands PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/layers/platform)
target_link_libraries(skerry_commands PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(skerry_commands PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
# The program spends its time in the library, and optimising CLI11 takes half a minute.
target_compile_options(skerry_commands PRIVATE -O0)

add_executable(skerry_cli)
set_target_properties(skerry_cli PROPERTIES OUTPUT_NAME skerry)
target_link_libraries(skerry_cli PRIVATE skerry_commands skerry)

# The same program without Halide.
add_executable(skerry_runtime_cli)
set_target_properties(skerry_runtime_cli PROPERTIES OUTPUT_NAME skerry-runtime)
target_link_libraries(skerry_runtime_cli PRIVATE skerry_commands skerry::runtime)
