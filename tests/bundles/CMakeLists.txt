find_package(Halide REQUIRED COMPONENTS Halide)
skerry_test(LIBRARIES test_models nlohmann_json::nlohmann_json Halide::Runtime)
set_property(TEST bundles PROPERTY ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl)
target_precompile_headers(test_bundles PRIVATE <nlohmann/json.hpp>)

set(runner ${CMAKE_CURRENT_BINARY_DIR}/arm64_runner)
add_custom_command(
  OUTPUT ${runner}
  COMMAND aarch64-linux-gnu-gcc -O1 -Wall -Wextra -Werror -rdynamic ${CMAKE_CURRENT_SOURCE_DIR}/arm64/runner.c
          -isystem $<TARGET_PROPERTY:Halide::Runtime,INTERFACE_INCLUDE_DIRECTORIES> -Wl,--no-as-needed -lm -o ${runner}
  DEPENDS arm64/runner.c
)
target_sources(test_bundles PRIVATE ${runner})
target_compile_definitions(test_bundles PRIVATE ARM64_RUNNER="${runner}" KEPT="${CMAKE_CURRENT_SOURCE_DIR}/kept")
