/* The C interface of wavesmith. Made by cbindgen from c/src/lib.rs. */

#ifndef WAVESMITH_H
#define WAVESMITH_H

#include <stddef.h>

/**
 * The numbers are the command's exit statuses.
 */
typedef enum wavesmith_status {
  WAVESMITH_OK = 0,
  /**
   * The source was rejected.
   */
  WAVESMITH_REJECTED = 1,
  /**
   * An option is wrong, or a pointer is null that may not be.
   */
  WAVESMITH_USAGE = 2,
  /**
   * A fault in wavesmith itself. The compiler may still be used.
   */
  WAVESMITH_INTERNAL = 101,
} wavesmith_status;

/**
 * Holds the result of its last compile, and memory that the next one reuses. One thread may use it at a time.
 */
typedef struct wavesmith_compiler wavesmith_compiler;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, such as "1.2.3".
 */
const char *wavesmith_version(void);

/**
 * Never gives null.
 */
struct wavesmith_compiler *wavesmith_create(void);

/**
 * Compiles `size` bytes of `source`. The options are the command's, such as "--gfx900" or "-O0".
 *
 * Messages call the source `name`, which may be null. The language is that of "-x", or else of the name's extension,
 * or else the one that the contents show. What earlier calls gave for this compiler becomes invalid.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`. `name` and the `option_count` options end with a zero.
 */
enum wavesmith_status wavesmith_compile(struct wavesmith_compiler *compiler,
                                        const char *name,
                                        const void *source,
                                        size_t size,
                                        size_t option_count,
                                        const char *const *options);

/**
 * The output of the last compile, or null if it failed. `size`, unless it is null, gets the number of bytes.
 * A zero follows them, so PTX and assembly are C strings.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`.
 */
const void *wavesmith_code(const struct wavesmith_compiler *compiler, size_t *size);

/**
 * The error of the last compile, or its remarks, or an empty string.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`.
 */
const char *wavesmith_log(const struct wavesmith_compiler *compiler);

/**
 * The kernels of the last compile, with their arguments and resources, as a JSON array.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`.
 */
const char *wavesmith_kernels(const struct wavesmith_compiler *compiler);

/**
 * After a compile of HLO or StableHLO, the launches and buffers as JSON. Otherwise null.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`.
 */
const char *wavesmith_plan(const struct wavesmith_compiler *compiler);

/**
 * Frees a compiler and all that it gave. Null is allowed.
 *
 * # Safety
 *
 * `compiler` is from `wavesmith_create`, and isn't used again.
 */
void wavesmith_destroy(struct wavesmith_compiler *compiler);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVESMITH_H */
