skerry_layer(runtime USES core LIBRARIES TBB::tbb Threads::Threads)
