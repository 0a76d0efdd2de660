skerry_layer(api USES core ops compiler runtime io store models
             LIBRARIES ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json)
target_compile_definitions(skerry_api PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
target_precompile_headers(skerry_api PRIVATE <nlohmann/json.hpp>)
# This layer only puts the others together.
target_compile_options(skerry_api PRIVATE -Og)
