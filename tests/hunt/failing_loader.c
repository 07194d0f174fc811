// A Vulkan loader that passes every call on to the real one, except that each process gets only two allocations.
// It adds a line to the file FAILURES each time.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VK_ERROR_OUT_OF_DEVICE_MEMORY (-2)

typedef void *(*Lookup)(void *handle, const char *name);
static Lookup real_device_lookup;
static int (*real_allocate)(void *device, const void *info, const void *allocator, void *memory);

static int allocate(void *device, const void *info, const void *allocator, void *memory) {
    static int calls;
    if (++calls < 3) return real_allocate(device, info, allocator, memory);
    FILE *failures = fopen(getenv("FAILURES"), "a");
    fputs("\n", failures);
    fclose(failures);
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static void *device_lookup(void *device, const char *name) {
    void *real = real_device_lookup(device, name);
    if (strcmp(name, "vkAllocateMemory") != 0) return real;
    real_allocate = real;
    return allocate;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *real = ((Lookup)dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) return real;
    real_device_lookup = real;
    return device_lookup;
}
