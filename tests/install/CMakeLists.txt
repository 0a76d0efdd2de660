find_package(Python REQUIRED COMPONENTS Interpreter)

function(skerry_install_test name script)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SKERRY_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1800)
endfunction()

if(SKERRY_INSTALL)
  skerry_install_test(install test_cmake.py)
endif()
if(SKERRY_PYTHON AND PROJECT_BINARY_DIR STREQUAL ${PROJECT_SOURCE_DIR}/build)
  skerry_install_test(wheel test_wheel.py)
endif()
