# The GPU kit's program. It links only the layers that run a compiled plan, and so needs no compiler, engine, OpenCV or
# FFmpeg. Of those layers, the cache writes files through `io`, and the product of matrices calls OpenCV.
add_executable(kit_run check.cpp main.cpp runner.cpp timing.cpp ../support/kit_case.cpp
               ../support/support.cpp)
foreach(layer platform core ops runtime gpu store native halide_load halide_absent)
  target_sources(kit_run PRIVATE "$<FILTER:$<TARGET_OBJECTS:skerry_${layer}>,EXCLUDE,/cache[.]cpp|/matmul[.]cpp>")
  target_include_directories(kit_run PRIVATE ${PROJECT_BINARY_DIR}/layers/${layer})
endforeach()
target_include_directories(kit_run PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kit_run PRIVATE skerry_halide_runtime fmt::fmt nlohmann_json::nlohmann_json TBB::tbb ZLIB::ZLIB
                                      ${CMAKE_DL_LIBS})
target_link_options(kit_run PRIVATE -s)
set_target_properties(kit_run PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/lib)
set_source_files_properties(timing.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The rest is made by the tests that the kit repeats.
configure_file(make.sh.in make.sh.in @ONLY)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/make-gpu-kit INPUT ${CMAKE_CURRENT_BINARY_DIR}/make.sh.in
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

add_test(NAME kit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/quick_run.sh ${PROJECT_BINARY_DIR})
