#include <signal.h>
#include <unistd.h>

static void quit(int signal) { _exit(0); }

int main(void) {
  signal(SIGTERM, quit);
  for (;;) pause();
}
