# skerry_expect(NAME PATTERN COMMAND...) is a test that passes if the command prints something that matches the pattern.
function(skerry_expect name pattern)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

# Each example is a folder with a CMakeLists.txt of its own, and uses the public headers alone.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
