# skerry_embed(SOURCE INCLUDE STEM|FILENAME FILE...)
#
# Writes INCLUDE for SOURCE to include. It has a row {"NAME", "TEXT"} for each file, which is named by that part of its
# path.
function(skerry_embed source include part)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(rows "")
  foreach(file ${ARGN})
    cmake_path(GET file ${part} name)
    file(READ ${file} text)
    string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${include} CONTENT "@rows@" @ONLY)
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
