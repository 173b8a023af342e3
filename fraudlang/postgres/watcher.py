"""The server's parent process. It stops the server when its users vanish without doing so.

Run as a script by `python -I -S`. Every command waits for it to start, so it imports next to
nothing: not fraudlang, subprocess or even pathlib. Its standard error is the server's log.
"""

import fcntl
import os
import signal
import sys

CHECK_SECONDS = 0.25
LOG_LIMIT_BYTES = 1_000_000


def start_server(command: list[str], server_id: str) -> int:
    pid = os.fork()
    if pid:
        return pid
    try:
        if server_id:
            os.setgroups([])
            os.setgid(int(server_id))
            os.setuid(int(server_id))
        os.execv(command[0], command)
    except OSError as error:
        print(f"FATAL: cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    os._exit(1)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def check(server: int, control: int, users: int, pin: str) -> None:
    if os.fstat(2).st_size > LOG_LIMIT_BYTES:
        os.ftruncate(2, 0)
    if os.fstat(users).st_nlink == 0:
        # The home was deleted, so there is nothing left to save.
        os.kill(server, signal.SIGQUIT)
    elif try_lock(control):
        if not os.access(pin, os.F_OK) and try_lock(users):
            # Both locks are kept, so a newcomer waits until this server is gone.
            os.kill(server, signal.SIGINT)
        else:
            fcntl.flock(control, fcntl.LOCK_UN)


def main(
    control_path: str, users_path: str, pin: str, link: str, server_id: str, *command: str
) -> None:
    # Whatever the client blocked or ignored is inherited.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    control = os.open(control_path, os.O_RDWR)
    users = os.open(users_path, os.O_RDWR)
    server = start_server(list(command), server_id)

    signal.signal(signal.SIGTERM, lambda *_: os.kill(server, signal.SIGINT))
    signal.signal(signal.SIGALRM, lambda *_: check(server, control, users, pin))
    signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
    os.waitpid(server, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if link and os.access(link, os.F_OK, follow_symlinks=False):
        os.unlink(link)  # noqa: PTH108


if __name__ == "__main__":
    main(*sys.argv[1:])
    # The last client is waiting for this exit, and there is nothing to clean up.
    os._exit(0)
