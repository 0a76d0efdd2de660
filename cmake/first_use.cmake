# skerry_soname_flags(FLAGS NAME... [HINTS folder...])
#
# For libraries that are loaded on first use and not linked. Appends to the list FLAGS a definition of SKERRY_LIBNAME
# for each, which holds the name to load it by.
function(skerry_soname_flags list)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" HINTS)
  foreach(name ${arg_UNPARSED_ARGUMENTS})
    find_library(SKERRY_LIBRARY_${name} ${name} HINTS ${arg_HINTS} REQUIRED)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${SKERRY_LIBRARY_${name}} OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
    string(TOUPPER ${name} macro)
    list(APPEND ${list} "-DSKERRY_LIB${macro}=\"${CMAKE_MATCH_1}\"")
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
