#include "state/rocksdb_library.h"

#include <dlfcn.h>
#include <uv.h>

#include "state/rocksdb_soname.h"

RocksdbLibrary rocksdb;

static Error failure;

#define ROCKSDB_FIND(name) rocksdb.name = dlsym(library, "rocksdb_" #name);

static void load(void) {
    void *library = dlopen(ROCKSDB_SONAME, RTLD_LAZY);
    if (library) {
        ROCKSDB_FUNCTIONS(ROCKSDB_FIND)
        return;
    }
    error_set(&failure, (Span){0}, "cannot load RocksDB: %s", dlerror());
    error_hint(&failure, "Install it, or leave state.backend.type unset.");
}

bool rocksdb_library_load(Error *err) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, load);
    if (!rocksdb.open)
        *err = failure;
    return rocksdb.open != NULL;
}
