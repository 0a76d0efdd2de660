skerry_test(LIBRARIES nlohmann_json::nlohmann_json)
