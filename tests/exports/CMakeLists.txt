find_package(Python REQUIRED COMPONENTS Interpreter)
skerry_test()

set(models ${CMAKE_CURRENT_BINARY_DIR}/models)
add_custom_command(
  OUTPUT ${models}/made
  # Importing openvino would otherwise report to its makers.
  COMMAND ${CMAKE_COMMAND} -E env OPENVINO_TELEMETRY_OPTOUT=1
          ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/make_exports.py ${models}
  COMMAND ${CMAKE_COMMAND} -E touch ${models}/made
  DEPENDS make_exports.py custom_ops.py tflite_writer.py
)
target_sources(test_exports PRIVATE ${models}/made)
target_compile_definitions(test_exports PRIVATE MODELS="${models}" HAS_ONNXRUNTIME=$<BOOL:${ONNXRUNTIME_HEADERS}>)
