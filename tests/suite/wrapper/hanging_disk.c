// Makes the write of a `begin` event hang for good, deaf to signals, as on a network disk that has gone.
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t length) {
  if (memmem(bytes, length, "\"begin\"", 7)) {
    sigset_t all;
    sigfillset(&all);
    for (;;) sigsuspend(&all);
  }
  return syscall(SYS_write, file, bytes, length);
}
