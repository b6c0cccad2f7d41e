// A thread, a child and the main thread each have a loop of their own. All signals are blocked, and no wait may fail.
#include "phases.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CELLS = 400000 };
static double a[CELLS], b[CELLS], c[CELLS];

static void *in_thread(void *unused) {
  FOR_A_WHILE decay(CELLS, a);
  return unused;
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGCHLD);
  sigprocmask(SIG_BLOCK, &all, NULL);
  if (fork() == 0) {
    FOR_A_WHILE smooth(CELLS, b, a);
    _exit(0);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  FOR_A_WHILE measure(CELLS, CELLS, c);
  pthread_join(thread, NULL);
  wait(NULL);

  // A traced process is woken even by a signal that it ignores, as when this child ends.
  if (fork() == 0) {
    usleep(20000);
    _exit(0);
  }
  struct epoll_event event;
  printf("the wait gives %d\n", epoll_wait(epoll_create1(0), &event, 1, 100));
}
