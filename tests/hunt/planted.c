/* A "compiler" with ten planted bugs, against which a hunt can be scored. Build it with `cc -O1`.
 *
 *   planted IN OUT       copies a SPIR-V binary, unless an instruction sets off a bug
 *   planted --which IN   prints the number of each bug whose trigger the module holds
 *
 * None of the built-in shaders holds a trigger. Of several bugs that end the run, the first in the module wins.
 */
#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OpSpecConstantFalse = 49,
    OpFunction = 54,
    OpCopyMemory = 63,
    OpDecorationGroup = 73,
    OpVectorExtractDynamic = 77,
    OpVectorInsertDynamic = 78,
    OpCompositeInsert = 82,
    OpCopyObject = 83,
    OpSNegate = 126,
    OpFUnordLessThan = 185,
    OpFUnordGreaterThan = 187,
    OpFUnordLessThanEqual = 189,
    OpFUnordGreaterThanEqual = 191,
    OpNot = 200,
    OpBranchConditional = 250,
};
enum { MAGIC = 0x07230203, HEADER_WORDS = 5, DONT_INLINE = 2, BUGS = 10 };

static uint32_t opcode(const uint32_t *inst) { return inst[0] & 0xffff; }
static uint32_t length(const uint32_t *inst) { return inst[0] >> 16; }

static int is_negation(const uint32_t *inst) { return opcode(inst) == OpSNegate && length(inst) == 4; }

/* The bug that an instruction sets off, or 0. */
static int bug_of(const uint32_t *inst, const uint32_t *previous) {
    switch (opcode(inst)) {
    case OpCompositeInsert: return 1;
    case OpCopyMemory: return 2;
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: return 3;
    case OpSpecConstantFalse: return 4;
    case OpDecorationGroup: return 5;
    case OpCopyObject: return 6;
    case OpFunction: return length(inst) == 5 && inst[3] & DONT_INLINE ? 7 : 0;
    case OpFUnordLessThan:
    case OpFUnordGreaterThan:
    case OpFUnordLessThanEqual:
    case OpFUnordGreaterThanEqual: return 8;
    case OpBranchConditional: return length(inst) >= 4 && inst[2] == inst[3] ? 9 : 0;
    case OpSNegate: return previous && is_negation(previous) && is_negation(inst) && inst[3] == previous[2] ? 10 : 0;
    default: return 0;
    }
}

/* Never allocated. It is volatile so that the C compiler cannot turn a use into a trap. */
static uint32_t *volatile table;
/* Each handler adds a number of its own after its call, so that none ends in a jump and no two can be merged. */
static volatile uint32_t cost;

/* Bugs 1 to 3 fault at the same instruction, and only the caller tells them apart. */
__attribute__((noinline)) static uint32_t look_up(const uint32_t *inst) { return table[length(inst)]; }

static void lower_insert(uint32_t *inst) { cost += look_up(inst) + 1; }
static void lower_memory_copy(uint32_t *inst) { cost += look_up(inst) + 2; }
static void lower_dynamic_index(uint32_t *inst) { cost += look_up(inst) + 3; }
static void note_spec_constant(uint32_t *inst) { table[0] = opcode(inst); }
static void note_group(uint32_t *inst) { cost += table[1] + length(inst); }
static void forward_copy(uint32_t *inst) { assert(opcode(inst) != OpCopyObject); }
static void inline_function(uint32_t *inst) { assert(!(inst[3] & DONT_INLINE)); }

static void lower_unordered(uint32_t *inst) {
    cost += opcode(inst);
    abort();
}

static void link_blocks(uint32_t *inst) {
    fprintf(stderr, "error: block %%%u is both targets of the branch on %%%u\n", inst[2], inst[1]);
    exit(1);
}

/* Makes `~(-x)` of `-(-x)`, which is one too little. */
static void fold_negation(uint32_t *inst) { inst[0] = length(inst) << 16 | OpNot; }

static void (*const handlers[BUGS + 1])(uint32_t *) = {
    [1] = lower_insert,        /* SIGSEGV in look_up */
    [2] = lower_memory_copy,   /* SIGSEGV in look_up */
    [3] = lower_dynamic_index, /* SIGSEGV in look_up */
    [4] = note_spec_constant,  /* SIGSEGV */
    [5] = note_group,          /* SIGSEGV */
    [6] = forward_copy,        /* a failed assertion */
    [7] = inline_function,     /* a failed assertion */
    [8] = lower_unordered,     /* SIGABRT, with no message */
    [9] = link_blocks,         /* an error, with status 1 */
    [10] = fold_negation,      /* a wrong result */
};

/* Status 2 is no planted bug's. */
static void require(int condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "planted: %s\n", complaint);
        exit(2);
    }
}

static uint32_t *read_module(const char *path, size_t *count) {
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open the input");
    long bytes = ftell(file);
    require(bytes >= 4 * HEADER_WORDS && bytes % 4 == 0, "the input is not SPIR-V");
    rewind(file);
    *count = (size_t)bytes / 4;
    uint32_t *words = malloc((size_t)bytes);
    require(words && fread(words, 4, *count, file) == *count, "cannot read the input");
    require(words[0] == MAGIC, "the input is not SPIR-V");
    fclose(file);
    return words;
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: planted IN OUT, or planted --which IN");
    int only_lists = strcmp(argv[1], "--which") == 0, is_held[BUGS + 1] = {0};
    size_t count;
    uint32_t *words = read_module(argv[only_lists ? 2 : 1], &count);

    uint32_t *end = words + count, *previous = NULL;
    for (uint32_t *inst = words + HEADER_WORDS; inst < end; previous = inst, inst += length(inst)) {
        require(length(inst) > 0 && length(inst) <= (size_t)(end - inst), "an instruction has a wrong length");
        int bug = bug_of(inst, previous);
        is_held[bug] = 1;
        if (bug && !only_lists) handlers[bug](inst);
    }

    if (only_lists) {
        for (int bug = 1; bug <= BUGS; bug++)
            if (is_held[bug]) printf("%d\n", bug);
    } else {
        FILE *file = fopen(argv[2], "wb");
        require(file && fwrite(words, 4, count, file) == count && fclose(file) == 0, "cannot write the output");
    }
    free(words);
    return 0;
}
