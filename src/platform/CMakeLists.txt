skerry_layer(platform LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
# The other layers reach it through their own folders.
set_property(TARGET skerry_platform PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
