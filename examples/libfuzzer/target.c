// A fuzz target to try the mutator with. It aborts on a module that SPIRV-Tools finds invalid.
// Yours would call your compiler, built with -fsanitize=fuzzer-no-link.

#include <spirv-tools/libspirv.h>
#include <stdint.h>
#include <stdlib.h>

enum { HEADER_WORDS = 5, MAGIC_NUMBER = 0x07230203 };

// In place of a compiler's coverage, libFuzzer is told which opcodes a module has.
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t opcodes[1 << 16];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint32_t *words = (const uint32_t *)data;
    size_t count = size / sizeof *words;
    // With an empty corpus, libFuzzer starts on inputs of its own.
    if (count < HEADER_WORDS || words[0] != MAGIC_NUMBER) return 0;

    static spv_context context;
    if (!context) context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_diagnostic diagnostic = NULL;
    if (spvValidateBinary(context, words, count, &diagnostic) != SPV_SUCCESS) {
        spvDiagnosticPrint(diagnostic);
        abort();
    }
    for (size_t at = HEADER_WORDS; at < count; at += words[at] >> 16) opcodes[words[at] & 0xffff] = 1;
    return 0;
}
