# Kernels are compiled without Halide's runtime, and share this one. It is a library of its own so that its symbols can
# be made global for them, while those of libskerry and its dependencies stay local.
add_executable(skerry_make_halide_runtime tools/make_runtime.cpp)
target_link_libraries(skerry_make_halide_runtime PRIVATE Halide::Halide)
target_compile_options(skerry_make_halide_runtime PRIVATE -O0)
set_target_properties(skerry_make_halide_runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT runtime.o COMMAND skerry_make_halide_runtime runtime.o DEPENDS skerry_make_halide_runtime)
add_library(skerry_halide_runtime SHARED ${CMAKE_CURRENT_BINARY_DIR}/runtime.o ../runtime/lookups.cpp
                                         ../runtime/gather.cpp ../runtime/shuffles.cpp ../runtime/transpose.cpp)
target_link_libraries(skerry_halide_runtime PRIVATE Halide::Runtime)
set_target_properties(skerry_halide_runtime PROPERTIES LINKER_LANGUAGE C)

skerry_layer(halide_load USES core ops gpu LIBRARIES skerry_halide_runtime TBB::tbb ${CMAKE_DL_LIBS})
target_link_libraries(skerry_halide_load PRIVATE Halide::Runtime)
