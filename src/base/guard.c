#include "base/guard.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/signals.h"

static pid_t guard;
static int line = -1;

/* Or it would keep open a pipe that someone waits on, or a claim. */
static void close_all_but(int kept)
{
    Strings names = folder_list("/proc/self/fd");
    strings_add(&names, "0", "1", "2");
    vec_each (name, names)
        if (strtol(*name, NULL, 10) != kept)
            close((int)strtol(*name, NULL, 10));
}

/* A message is + or -, and then a group's number or an absolute path. */
static _Noreturn void keep_watch(int socket)
{
    setsid();
    close_all_but(socket);
    json_t *charges = json_object(), *unused;
    char message[PATH_MAX + 2];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(socket, message, sizeof message - 1))) > 0;) {
        message[got] = '\0';
        if (*message == '+')
            json_object_set_new_nocheck(charges, message + 1, json_null());
        else
            json_object_del(charges, message + 1);
    }
    const char *charge;
    json_object_foreach (charges, charge, unused)
        if (made_of(charge, DIGITS))
            group_stop((pid_t)strtol(charge, NULL, 10));
    json_object_foreach (charges, charge, unused)
        if (*charge == '/')
            remove_all(charge);
    _exit(0);
}

/* The work can go on without one. */
void guard_start(void)
{
    int ends[2];
    if (guard || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    guard = fork();
    if (guard == 0) {
        close(ends[1]);
        keep_watch(ends[0]);
    }
    close(ends[0]);
    line = ends[1];
}

void guard_dismiss(void)
{
    fd_close(&line);
    if (guard > 0)
        TEMP_FAILURE_RETRY(waitpid(guard, NULL, 0));
    guard = 0;
}

static void tell(const char *message)
{
    if (line >= 0 && strlen(message) <= PATH_MAX)
        TEMP_FAILURE_RETRY(send(line, message, strlen(message), MSG_NOSIGNAL));
}

void guard_group(pid_t group)
{
    tell(format("+%d", group));
}

void guard_forget_group(pid_t group)
{
    tell(format("-%d", group));
}

const char *guarded_path(const char *start)
{
    unsigned long long unique = (unsigned long long)getpid();
    TEMP_FAILURE_RETRY(getrandom(&unique, sizeof unique, 0));
    const char *path = format("%s%012llx", start, unique & 0xffffffffffff);
    guard_start();
    tell(format("+%s", path_absolute(path)));
    return path;
}

void guard_forget_path(const char *path)
{
    tell(format("-%s", path_absolute(path)));
}
