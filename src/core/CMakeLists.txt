skerry_layer(core LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
