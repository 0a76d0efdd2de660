find_package(Python REQUIRED COMPONENTS Interpreter)

function(skerry_serve_test name)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SKERRY_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endfunction()

skerry_serve_test(serve --ignore test_page.py)
skerry_serve_test(serve_page test_page.py)
