// A Vulkan loader that passes every call on to REAL_LOADER, except for the faults that these variables plant:
//
//   FAILURES   Each process gets only two allocations. A line is added to this file for each that fails.
//   BAD_CHIP   On this chip of RADV's null device, ACO fails a check on every compute pipeline.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VK_ERROR_OUT_OF_DEVICE_MEMORY (-2)

typedef void *(*Lookup)(void *handle, const char *name);
static Lookup real_device_lookup;
static int (*real_allocate)(void *device, const void *info, const void *allocator, void *memory);
static int (*real_build)(void *device, void *cache, unsigned count, const void *infos, const void *allocator, void *out);

static int allocate(void *device, const void *info, const void *allocator, void *memory) {
    static int calls;
    if (++calls < 3) return real_allocate(device, info, allocator, memory);
    FILE *failures = fopen(getenv("FAILURES"), "a");
    fputs("\n", failures);
    fclose(failures);
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static int has(const char *variable, const char *part) { return getenv(variable) && strstr(getenv(variable), part); }

static int build(void *device, void *cache, unsigned count, const void *infos, const void *allocator, void *out) {
    if (has("RADV_FORCE_FAMILY", getenv("BAD_CHIP")) && !has("RADV_DEBUG", "llvm")) fputs("ACO ERROR: planted\n", stderr);
    return real_build(device, cache, count, infos, allocator, out);
}

static void *device_lookup(void *device, const char *name) {
    void *real = real_device_lookup(device, name);
    if (getenv("FAILURES") && strcmp(name, "vkAllocateMemory") == 0) {
        real_allocate = real;
        return allocate;
    }
    if (getenv("BAD_CHIP") && strcmp(name, "vkCreateComputePipelines") == 0) {
        real_build = real;
        return build;
    }
    return real;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *real = ((Lookup)dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) return real;
    real_device_lookup = real;
    return device_lookup;
}
