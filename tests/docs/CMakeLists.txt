# The manual's C++ is compiled, and its pipelines and commands are checked or run.
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(OpenVINO REQUIRED COMPONENTS Runtime)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/manual.py)

add_custom_command(OUTPUT manual.cpp DEPENDS ${pages} ${script} COMMAND Python::Interpreter ${script} cpp manual.cpp)
add_library(manual OBJECT EXCLUDE_FROM_ALL manual.cpp)
target_include_directories(manual PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(manual PRIVATE -Wno-unused)
target_link_libraries(manual PRIVATE skerry_opencv_sdk openvino::runtime)

add_test(NAME manual_compiles COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target manual)
add_test(NAME manual_runs COMMAND Python::Interpreter ${script} check $<TARGET_FILE_DIR:skerry_cli>)
