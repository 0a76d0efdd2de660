# skerry_first_use(PACKAGES package>=least... LIBRARIES name... SOURCES file...)
#
# For libraries that are loaded on first use and not linked. The sources get the headers of those packages of
# pkg-config, and for each library a definition of SKERRY_LIBNAME, which holds the name to load it by.
function(skerry_first_use)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "PACKAGES;LIBRARIES;SOURCES")
  list(GET arg_LIBRARIES 0 first)
  skerry_find_modules(FirstUse_${first} ${arg_PACKAGES})
  set(flags ${FirstUse_${first}_INCLUDE_DIRS})
  list(REMOVE_ITEM flags ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM flags PREPEND -isystem)
  foreach(name ${arg_LIBRARIES})
    find_library(SKERRY_LIBRARY_${name} ${name} HINTS ${FirstUse_${first}_LIBRARY_DIRS} REQUIRED)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${SKERRY_LIBRARY_${name}} OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
    string(TOUPPER ${name} macro)
    list(APPEND flags "-DSKERRY_LIB${macro}=\"${CMAKE_MATCH_1}\"")
  endforeach()
  set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY COMPILE_OPTIONS ${flags})
endfunction()
