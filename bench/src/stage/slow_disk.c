/* Preloaded into a server, it makes each sync take 5 ms longer. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

#define SLOW(name)                                              \
    int name(int file) {                                        \
        usleep(5000);                                           \
        return ((int (*)(int))dlsym(RTLD_NEXT, #name))(file);   \
    }

SLOW(fsync)
SLOW(fdatasync)
