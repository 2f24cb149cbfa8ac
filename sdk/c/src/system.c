// The system calls that stdio, assert and exit make. With them the module imports no WASI, so it
// needs no adapter; a lens that opens files or reads the clock does not pack.

#include <stdio.h>
#include <wasi/api.h>

#include "internal.h"

// wasi-libc's names for its imports.
#define WASI(name) __imported_wasi_snapshot_preview1_##name

static prism_buffer line;

static void log_line(void) {
    prism_log("%.*s", (int)line.len, line.len ? line.bytes : "");
    line.len = 0;
}

void prism_flush_output(void) {
    (void)fflush(stdout);
    if (line.len) log_line();
}

int32_t WASI(fd_write)(int32_t fd, const __wasi_ciovec_t *parts, size_t count, size_t *written) {
    if (fd != 1 && fd != 2) return __WASI_ERRNO_BADF;
    *written = 0;
    for (size_t i = 0; i < count; i++) {
        const char *bytes = (const char *)parts[i].buf;
        for (size_t at = 0; at < parts[i].buf_len; at++) {
            if (bytes[at] == '\n') {
                log_line();
            } else {
                prism_push(&line, &bytes[at], 1);
            }
        }
        *written += parts[i].buf_len;
    }
    return __WASI_ERRNO_SUCCESS;
}

// As a terminal, standard output is flushed at each line, so that a crash loses none.
int32_t WASI(fd_fdstat_get)(int32_t fd, __wasi_fdstat_t *status) {
    *status = (__wasi_fdstat_t){.fs_filetype = __WASI_FILETYPE_CHARACTER_DEVICE};
    return fd == 1 || fd == 2 ? __WASI_ERRNO_SUCCESS : __WASI_ERRNO_BADF;
}

int32_t WASI(fd_seek)(int32_t fd, int64_t offset, int32_t whence, const uint64_t *position) {
    (void)fd, (void)offset, (void)whence, (void)position;
    return __WASI_ERRNO_SPIPE;
}

int32_t WASI(fd_close)(int32_t fd) {
    (void)fd;
    return __WASI_ERRNO_SUCCESS;
}

_Noreturn void WASI(proc_exit)(int32_t status) { prism_fail("it called exit(%d)", status); }
