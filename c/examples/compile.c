/* Compiles a file to standard output: compile FILE OPTION... */
#include <stdio.h>
#include <stdlib.h>
#include <wavesmith.h>

int main(int count, const char **arguments) {
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    if (!file || fseek(file, 0, SEEK_END)) {
        fputs("usage: compile FILE OPTION...\n", stderr);
        return 2;
    }
    size_t size = (size_t)ftell(file);
    char *source = malloc(size);
    rewind(file);
    size = source ? fread(source, 1, size, file) : 0;
    fclose(file);

    wavesmith_compiler *compiler = wavesmith_create();
    wavesmith_status status = wavesmith_compile(compiler, arguments[1], source, size, count - 2, arguments + 2);
    fputs(wavesmith_log(compiler), stderr);
    if (status == WAVESMITH_OK) {
        const void *code = wavesmith_code(compiler, &size);
        fwrite(code, 1, size, stdout);
    }
    wavesmith_destroy(compiler);
    free(source);
    return status;
}
