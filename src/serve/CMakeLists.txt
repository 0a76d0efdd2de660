skerry_layer(serve USES core ops runtime io api job LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
# The time goes to the pipeline and the codecs.
target_compile_options(skerry_serve PRIVATE -Og)
