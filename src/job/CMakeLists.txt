skerry_layer(job USES core ops runtime io api opencv
             LIBRARIES nlohmann_json::nlohmann_json skerry_opencv_sdk Threads::Threads)
# The time goes to the pipeline and the sinks.
target_compile_options(skerry_job PRIVATE -Og)
