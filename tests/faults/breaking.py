"""Ways to hold up, kill and cramp the servers that a test has started."""

import os
import resource
import subprocess
from contextlib import closing, contextmanager, suppress
from functools import partial

import psutil
import psycopg2

from tests.postgres.servers import main_process, query, wait_until

PATIENCE = 120  # seconds, on a busy machine
_PAUSE = """
    create or replace function public.pause() returns trigger language plpgsql
    as 'begin perform pg_advisory_xact_lock_shared(17); return null; end';
    create constraint trigger pause after insert on fraudlang.{} initially deferred
    for each row execute function public.pause()
"""


@contextmanager
def holding(url, lock):
    """Hold a lock for the block, and give a function that waits until it holds somebody up."""
    with closing(psycopg2.connect(url)) as connection:
        connection.cursor().execute(lock)
        holder = connection.get_backend_pid()
        held_up = f"select from pg_stat_activity where {holder} = any(pg_blocking_pids(pid))"
        yield lambda: wait_until(lambda: query(url, f"select exists ({held_up})")[0][0], PATIENCE)


@contextmanager
def commits_paused(workspace, table):
    """Hold up every transaction that adds to a table, when all that is left is to commit."""
    query(workspace.store.url, _PAUSE.format(table))
    try:
        with holding(workspace.store.url, "select pg_advisory_lock(17)") as wait:
            yield wait
    finally:
        workspace.sql("drop function public.pause cascade", write=True)


def postgres_processes(home):
    main = main_process(home)
    return [main, *main.children()]


def kill_postgres(home):
    """Stop all its processes first, so that none sees another die and cleans up."""
    main_process(home).suspend()
    victims = postgres_processes(home)
    for end in (psutil.Process.suspend, psutil.Process.kill):
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                end(process)


def limit_files(process, size):
    """Make a process's writes fail beyond `size` bytes of a file. None lifts the limit.

    Unlike a small file system, this takes no privilege. It is set as the process's own user, since
    root in a container may not set another's.
    """
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    limits = (most if size is None else size), most
    with suppress(psutil.NoSuchProcess, subprocess.SubprocessError):  # it has ended meanwhile
        owner = {"user": process.uids().real, "group": process.gids().real}
        subprocess.run(
            ["true"],
            preexec_fn=partial(resource.prlimit, process.pid, resource.RLIMIT_FSIZE, limits),
            **(owner if os.geteuid() == 0 else {}),
        )
