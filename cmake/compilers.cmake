# Older compilers and standard libraries lack parts of C++20 that Skerry uses.
include(CheckCXXSourceCompiles)
include(CheckCXXSymbolExists)

set(cure "Install a newer compiler, name it in the variable CXX, and configure in an empty folder.")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  skerry_require(GCC ${CMAKE_CXX_COMPILER_VERSION} 12 ${cure})
  # It suspects any function that takes a temporary and returns a reference, such as define_op.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
  # Each version finds its own false faults in the standard library, and only these two are kept free of them.
  if(NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^(12|14)\\.")
    set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  endif()
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  skerry_require(Clang ${CMAKE_CXX_COMPILER_VERSION} 19 ${cure})
  # Clang takes the standard library of the newest GCC that is installed.
  check_cxx_source_compiles([[
    #include <cstddef>
    #if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 12
    #error
    #endif
    int main() {}
  ]] SKERRY_HAS_STANDARD_LIBRARY)
  if(NOT SKERRY_HAS_STANDARD_LIBRARY)
    skerry_require(libstdc++ "" 12 "Install GCC 12 or later beside Clang, and configure in an empty folder.")
  endif()
endif()

check_cxx_symbol_exists(pthread_cond_clockwait pthread.h SKERRY_HAS_CLOCKWAIT)
if(NOT SKERRY_HAS_CLOCKWAIT)
  include_directories(SYSTEM ${PROJECT_SOURCE_DIR}/src/platform/old_glibc)
endif()
