add_library(test_cli_plugin MODULE plugin/plugin.cpp)
target_link_libraries(test_cli_plugin PRIVATE skerry)

skerry_test(LIBRARIES nlohmann_json::nlohmann_json)
target_precompile_headers(test_cli PRIVATE <nlohmann/json.hpp>)
add_dependencies(test_cli skerry_cli skerry_runtime_cli test_cli_plugin example_face_mesh example_two_cameras)
target_compile_definitions(test_cli PRIVATE
  SKERRY_PROGRAM="$<TARGET_FILE:skerry_cli>"
  SKERRY_PLUGIN="$<TARGET_FILE:test_cli_plugin>"
  SKERRY_EXAMPLE="$<TARGET_FILE:example_face_mesh>"
  SKERRY_CAMERAS_EXAMPLE="$<TARGET_FILE:example_two_cameras>"
  SKERRY_ROOT="${PROJECT_SOURCE_DIR}"
)

find_package(Python REQUIRED COMPONENTS Interpreter)
set(models ${CMAKE_CURRENT_BINARY_DIR}/models)
add_custom_command(
  OUTPUT ${models}/made
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/make_models.py ${models}
  COMMAND ${CMAKE_COMMAND} -E touch ${models}/made
  DEPENDS make_models.py
)
target_sources(test_cli PRIVATE ${models}/made)
target_compile_definitions(test_cli PRIVATE MADE_UP_MODELS="${models}")
