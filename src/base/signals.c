#include "base/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/progress.h"

enum { SECONDS_TO_STOP = 10 };

static volatile sig_atomic_t caught;

/* Past `ulimit -f` the write fails, which says enough. Ignoring the signal would be inherited. */
static void note_signal(int number)
{
    if (number != SIGXFSZ)
        caught = number;
}

void signals_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

int caught_signal(void)
{
    return caught;
}

bool uninterrupted(Error *err)
{
    return !caught || fail(err, "interrupted");
}

/* The whole group gets time: an engine's helpers have containers to end after the engine itself has gone. */
void group_stop(pid_t group)
{
    kill(-group, SIGTERM);
    for (double start = clock_seconds(); clock_seconds() - start < SECONDS_TO_STOP; poll(NULL, 0, 10)) {
        waitpid(group, NULL, WNOHANG);
        if (kill(-group, 0) != 0)
            return;
    }
    kill(-group, SIGKILL);
}
