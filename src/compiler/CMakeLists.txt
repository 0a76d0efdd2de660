skerry_layer(compiler USES core LIBRARIES nlohmann_json::nlohmann_json)
