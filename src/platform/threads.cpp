#include "platform/threads.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace skerry {

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

/// glibc has `gettid` only since 2.30.
pid_t this_thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace skerry
