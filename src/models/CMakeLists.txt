skerry_layer(models USES core io store onnx tflite LIBRARIES nlohmann_json::nlohmann_json)
target_compile_definitions(skerry_models PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
target_precompile_headers(skerry_models PRIVATE <nlohmann/json.hpp>)
# The time goes to the engines.
target_compile_options(skerry_models PRIVATE -Og)
