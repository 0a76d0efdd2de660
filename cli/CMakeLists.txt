find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(skerry_cli ${sources})
set_target_properties(skerry_cli PROPERTIES OUTPUT_NAME skerry)
target_link_libraries(skerry_cli PRIVATE skerry CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(skerry_cli PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
# The program spends its time in the library, and optimising CLI11 takes half a minute.
target_compile_options(skerry_cli PRIVATE -O0)
