skerry_layer(api USES core ops compiler runtime io LIBRARIES ${CMAKE_DL_LIBS})
