find_package(OpenVINO REQUIRED COMPONENTS Runtime)
skerry_layer(openvino USES core tflite LIBRARIES openvino::runtime)
target_compile_options(skerry_openvino PRIVATE -O1)
target_precompile_headers(skerry_openvino PRIVATE <openvino/runtime/core.hpp>)
