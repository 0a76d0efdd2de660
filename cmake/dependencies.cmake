# Finds dependencies, and stops at one that is missing or too old, where the compiler would otherwise.
# A least version is the oldest that Skerry is tested with, which for a system's library is Debian 12's.
find_package(PkgConfig REQUIRED)

# skerry_require(NAME FOUND LEAST [CURE]): FOUND is the version that was found, and empty if there is none.
function(skerry_require name found least)
  set(cure "Install it with its headers, as docs/install.md says.")
  if(ARGC GREATER 3)
    set(cure "${ARGV3}")
  endif()
  if(found STREQUAL "")
    set(found none)
  elseif(found VERSION_GREATER_EQUAL least)
    return()
  endif()
  message(FATAL_ERROR "Skerry needs ${name} ${least} or later, and found ${found}. ${cure} "
                      "Or use Skerry's wheel or C++ archive, which need nothing from the system.")
endfunction()

# skerry_find_package(NAME LEAST [ARG...]): find_package, whose cure is SKERRY_CURE_NAME if that is set. It is a macro,
# since a package sets variables for its caller.
macro(skerry_find_package name least)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    set(${name}_VERSION "")
  elseif(NOT ${name}_VERSION)
    # Older CMake has only this name for some.
    set(${name}_VERSION ${${name}_VERSION_STRING})
  endif()
  skerry_require(${name} "${${name}_VERSION}" ${least} ${SKERRY_CURE_${name}})
endmacro()

# skerry_find_modules(PREFIX MODULE>=LEAST... [CURE text]): pkg_check_modules, with the target PkgConfig::PREFIX.
function(skerry_find_modules prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CURE "")
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET ${arg_UNPARSED_ARGUMENTS})
  if(${prefix}_FOUND)
    return()
  endif()
  foreach(module ${arg_UNPARSED_ARGUMENTS})
    string(REPLACE ">=" ";" module ${module})
    list(POP_FRONT module name least)
    # A cached answer would outlast the cure.
    unset(AnyVersion_FOUND CACHE)
    pkg_check_modules(AnyVersion QUIET ${name})
    skerry_require(${name} "${AnyVersion_VERSION}" ${least} ${arg_CURE})
  endforeach()
  pkg_check_modules(${prefix} REQUIRED IMPORTED_TARGET ${arg_UNPARSED_ARGUMENTS})
endfunction()

# skerry_header_version(VARIABLE FILE MACRO...): the numbers that the file defines for the macros, joined by dots.
function(skerry_header_version variable file)
  set(numbers "")
  if(EXISTS ${file})
    foreach(macro ${ARGN})
      file(STRINGS ${file} line REGEX "^#define +${macro} +[0-9]" LIMIT_COUNT 1)
      string(REGEX MATCH " ([0-9]+)" line "${line}")
      list(APPEND numbers ${CMAKE_MATCH_1})
    endforeach()
  endif()
  list(JOIN numbers . version)
  set(${variable} "${version}" PARENT_SCOPE)
endfunction()

# skerry_find_header(VARIABLE HEADER NAME LEAST MACROS macro... [PATH_SUFFIXES folder...]): find_path, for a library
# whose version is only in that header.
function(skerry_find_header variable header name least)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "" "MACROS;PATH_SUFFIXES")
  find_path(${variable} ${header} PATH_SUFFIXES ${arg_PATH_SUFFIXES})
  skerry_header_version(version ${${variable}}/${header} ${arg_MACROS})
  skerry_require(${name} "${version}" ${least})
endfunction()
