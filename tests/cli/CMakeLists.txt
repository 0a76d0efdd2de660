add_library(test_cli_plugin MODULE plugin/plugin.cpp)
target_link_libraries(test_cli_plugin PRIVATE skerry)

skerry_test(LIBRARIES nlohmann_json::nlohmann_json)
target_precompile_headers(test_cli PRIVATE <nlohmann/json.hpp>)
add_dependencies(test_cli skerry_cli skerry_runtime_cli test_cli_plugin example_face_mesh)
target_compile_definitions(test_cli PRIVATE
  SKERRY_PROGRAM="$<TARGET_FILE:skerry_cli>"
  SKERRY_PLUGIN="$<TARGET_FILE:test_cli_plugin>"
  SKERRY_EXAMPLE="$<TARGET_FILE:example_face_mesh>"
  SKERRY_ROOT="${PROJECT_SOURCE_DIR}"
)
