skerry_layer(core LIBRARIES Threads::Threads)
