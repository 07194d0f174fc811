/* Ends in the way that its argument names. It is built as a program, and as a library for one that has no code. */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

int *volatile nowhere;
void (*volatile nothing)(void);
/* Counting after a call keeps it from being a jump. */
volatile int calls;
static const char *mode;
static sigjmp_buf recovery;

static int is(const char *name) { return strcmp(mode, name) == 0; }

FRAME static void inner(void) { *nowhere = 1; }
FRAME void outer(void) { inner(); calls++; }
FRAME void give_up(void) { abort(); }
FRAME void call_nothing(void) { nothing(); calls++; }
FRAME void recurse(void) { if (calls >= 0) recurse(); calls++; }
FRAME void *on_thread(void *unused) { outer(); return unused; }

FRAME void call_generated(void) {
    /* Zeros are an undefined instruction on AArch64, and these two bytes are one on x86-64. */
    unsigned char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef __x86_64__
    code[0] = 0x0f, code[1] = 0x0b;
#endif
    ((void (*)(void))code)();
    calls++;
}

static void handler(int number) {
    if (strstr(mode, "recover")) siglongjmp(recovery, 1);
    if (is("handler-aborts")) abort();
    if (is("handler-exits")) _exit(3);
    signal(number, SIG_DFL);
    if (is("handler-raises")) raise(number);
    if (is("handler-faults")) call_nothing();
}

static void catch_faults(void) {
    static char spare_stack[1 << 16];
    stack_t spare = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaltstack(&spare, 0);
    sigaction(SIGSEGV, &action, 0);
}

/* Sends each request back, unless it is one byte long. */
static void serve(void) {
    unsigned char frame[256];
    while (fread(frame, 8, 1, stdin) && fread(frame + 8, 1, frame[4], stdin) == frame[4]) {
        if (frame[4] == 1) outer();
        fwrite(frame, 8 + frame[4], 1, stdout);
        fflush(stdout);
    }
}

int main(int count, char **arguments) {
    pthread_t thread;
    mode = arguments[count - 1];
    if (strstr(mode, "handler") || strstr(mode, "recover")) catch_faults();
    if (sigsetjmp(recovery, 1)) {
        if (is("recover-and-abort")) give_up();
        return 0;
    }
    if (is("clean")) return 0;
    if (is("abort")) give_up();
    if (is("null")) call_nothing();
    if (is("recursion")) recurse();
    if (is("generated")) call_generated();
    if (is("serve")) serve();
    if (is("thread") && pthread_create(&thread, 0, on_thread, 0) == 0) pthread_join(thread, 0);
    outer();
    return calls;
}
