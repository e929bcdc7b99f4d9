/* The same as examples/time_compiles.rs, through the C library. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wavesmith.h>

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argument_count, const char **arguments) {
    static char source[1 << 24];
    FILE *file = argument_count == 3 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(source, 1, sizeof source, file);
    const char *option = "--gfx900";
    wavesmith_compiler *compiler = wavesmith_create();
    long long count = atoll(arguments[2]), start = 0;
    for (long long turn = -1; turn < count; turn++) {
        if (turn == 0) start = nanoseconds();
        if (wavesmith_compile(compiler, arguments[1], source, size, 1, &option) || !wavesmith_code(compiler, NULL)) return 1;
    }
    printf("%lld\n", (nanoseconds() - start) / count);
    wavesmith_destroy(compiler);
    return 0;
}
