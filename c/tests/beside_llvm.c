/* The interface's edges, in a process that also uses LLVM. */
#include <assert.h>
#include <string.h>
#include <wavesmith.h>

void *LLVMContextCreate(void);
void LLVMContextDispose(void *context);

static wavesmith_status compile(wavesmith_compiler *compiler, const char *source, const char *option) {
    return wavesmith_compile(compiler, NULL, source, strlen(source), 1, &option);
}

int main(void) {
    const char *good = "define amdgpu_kernel void @k(i32 %n) {\n  ret void\n}";
    void *llvm = LLVMContextCreate();
    wavesmith_compiler *compiler = wavesmith_create();
    size_t size = 1;
    assert(!wavesmith_code(compiler, &size) && size == 0 && !*wavesmith_log(compiler) && *wavesmith_version());

    assert(compile(compiler, good, "--sm_90") == WAVESMITH_OK);
    const char *ptx = wavesmith_code(compiler, &size);
    assert(strlen(ptx) == size && strstr(ptx, ".target sm_90") && strstr(wavesmith_kernels(compiler), "sm_90"));

    assert(compile(compiler, "define amdgpu_kernel void @k() {\n  nonsense\n}", "--sm_90") == WAVESMITH_REJECTED);
    assert(strstr(wavesmith_log(compiler), "<source>:2:3") && !wavesmith_code(compiler, NULL));
    assert(!strcmp(wavesmith_kernels(compiler), "[]"));

    assert(compile(compiler, good, "--help") == WAVESMITH_USAGE && strstr(wavesmith_log(compiler), "--help"));
    assert(compile(compiler, good, "--gfx\xff") == WAVESMITH_USAGE);
    assert(compile(compiler, good, NULL) == WAVESMITH_USAGE && compile(NULL, good, "--sm_90") == WAVESMITH_USAGE);
    assert(wavesmith_compile(compiler, "k.ll", NULL, 5, 0, NULL) == WAVESMITH_USAGE);

    assert(compile(compiler, good, "--gfx900") == WAVESMITH_OK && !*wavesmith_log(compiler));
    assert(!memcmp(wavesmith_code(compiler, NULL), "\177ELF", 4) && strstr(wavesmith_kernels(compiler), "vgprs"));
    assert(!wavesmith_plan(compiler));
    assert(!compile(compiler, "HloModule m\nENTRY e {\n ROOT i = s32[4] iota(), iota_dimension=0\n}", "--gfx900"));
    assert(strstr(wavesmith_plan(compiler), "grid"));
    wavesmith_destroy(compiler);
    wavesmith_destroy(NULL);
    LLVMContextDispose(llvm);
    return 0;
}
