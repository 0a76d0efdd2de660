skerry_layer(compare USES core io job LIBRARIES nlohmann_json::nlohmann_json)
