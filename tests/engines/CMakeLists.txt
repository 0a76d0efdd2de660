find_package(OpenVINO REQUIRED COMPONENTS Runtime)
find_package(Python REQUIRED COMPONENTS Interpreter)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
skerry_test(LIBRARIES openvino::runtime PkgConfig::httplib)

set(models ${CMAKE_CURRENT_BINARY_DIR}/models)
add_custom_command(
  OUTPUT ${models}/made
  # Importing openvino would otherwise report to its makers.
  COMMAND ${CMAKE_COMMAND} -E env OPENVINO_TELEMETRY_OPTOUT=1
          ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_models.py ${models}
  COMMAND ${CMAKE_COMMAND} -E touch ${models}/made
  DEPENDS make_models.py
)
add_library(test_models INTERFACE ${models}/made)
target_link_libraries(test_engines PRIVATE test_models)
target_compile_definitions(test_models INTERFACE
  MODELS="${models}"
  HAS_ONNXRUNTIME=$<BOOL:${ONNXRUNTIME_HEADERS}>
)
