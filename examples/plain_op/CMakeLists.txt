# The op, as a library that a program can link and that `skerry --plugin` can load.
add_library(exposure SHARED exposure.cpp)
target_link_libraries(exposure PUBLIC skerry::skerry)

add_executable(example_plain_op main.cpp)
target_link_libraries(example_plain_op PRIVATE exposure)

skerry_expect(example_plain_op "usually 40.*usually 60.*usually 90" example_plain_op)

set(clip ${CMAKE_CURRENT_BINARY_DIR}/gray.mkv)
add_custom_command(TARGET exposure POST_BUILD BYPRODUCTS ${clip}
                   COMMAND ffmpeg -v error -y -f lavfi -i nullsrc=32x32:d=0.12,format=gray,geq=64 -c:v ffv1 ${clip})
set(with_plugin --plugin $<TARGET_FILE:exposure>)
set(on_clip ${CMAKE_CURRENT_SOURCE_DIR}/exposure.yaml ${clip})
skerry_expect(plugin_runs "\"frame\": ?2.*\"usual\": ?64" skerry_cli run ${with_plugin} ${on_clip} --results -)
skerry_expect(plugin_is_explained "light on user, in frame order" skerry_cli explain ${with_plugin} ${on_clip})
skerry_expect(plugin_is_listed "How fast the average follows" skerry_cli ops ${with_plugin} exposure)
