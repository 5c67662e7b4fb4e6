// Crashes in the way that argv[1] names, and prints the crash as Android's debuggerd would.
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* cause;
static const char* build_id;

static void Report(int number) {
  void* pcs[64];
  int count = backtrace(pcs, 64);
  puts("*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***");
  printf("pid: %d, tid: %d, name: shop  >>> com.example.shop <<<\n", getpid(), getpid());
  printf("signal %d (%s), code 1\n", number, number == SIGABRT ? "SIGABRT" : "SIGSEGV");
  if (!strcmp(cause, "ping")) puts("Cause: stack pointer is close to top of stack; likely stack overflow.");
  puts("backtrace:");
  Dl_info own, found;
  dladdr((void*)Report, &own);
  // The first two frames are this handler and the kernel's trampoline.
  for (int i = 2; i < count && dladdr(pcs[i], &found); i++) {
    size_t pc = (char*)pcs[i] - (char*)found.dli_fbase - (i > 2);
    printf("      #%02d pc %016zx  ", i - 2, pc);
    if (found.dli_fbase == own.dli_fbase) printf("/data/app/shop (BuildId: %s)\n", build_id);
    else puts("/apex/com.android.runtime/lib64/bionic/libc.so");
  }
  fflush(stdout);
  _exit(1);
}

namespace shop {
#ifdef PADDING
__attribute__((used)) void Padding() { __asm__(".fill 5000, 1, 0"); }
#endif
struct Cart {
  volatile int* volatile price = nullptr;
  int Total() { return *price; }
};
void CheckNotEmpty(volatile int items) {
  if (!items) abort();
}
void CheckPrice(volatile int price) {
  if (price < 0) raise(SIGABRT);
}
int Pong(int depth);
__attribute__((noinline)) int Ping(int depth) { volatile int room[9] = {}; return Pong(depth + 1) + room[0]; }
__attribute__((noinline)) int Pong(int depth) { volatile int room[3] = {}; return Ping(depth + 1) + room[0]; }
}  // namespace shop

int main(int, char** words) {
  static char handlers_stack[1 << 16];
  void* first;
  backtrace(&first, 1);  // The first call loads a library, which a signal handler must not do.
  cause = words[1], build_id = words[2];
  stack_t stack = {handlers_stack, 0, sizeof handlers_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = Report, action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGABRT, &action, nullptr);
  if (!strcmp(cause, "null")) return shop::Cart().Total();
  if (!strcmp(cause, "ping")) return shop::Ping(0);
  shop::CheckNotEmpty(strcmp(cause, "empty"));
  shop::CheckPrice(-1);
}
