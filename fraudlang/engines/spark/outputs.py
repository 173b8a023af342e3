"""Write scored rows: to a folder from the executors, or to one file from the driver."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import fs
from pyspark import RDD

from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.files import is_url, locate
from fraudlang.errors import FraudlangError
from fraudlang.io.writing.atomic import explain_write_failures
from fraudlang.io.writing.parquet import parquet_rows
from fraudlang.io.writing.tables import Output, open_output
from fraudlang.progress import advance
from fraudlang.records import Scored, Summary

ScoredPiece = tuple[int, Iterable[Scored]]  # after its number
_Write = Callable[[pa.RecordBatch], object]


@dataclass(frozen=True)
class _Folder:
    system: fs.FileSystem
    path: str
    columns: Mapping[str, type]

    @contextmanager
    def part(self, number: int) -> Iterator[_Write]:
        """Open one piece's Parquet file. A second attempt replaces the first one's file."""
        draft = f"{self.path}/.part-{number:05}.{secrets.token_hex(4)}"
        with explain_write_failures(self.path), ExitStack() as stack:
            if not self.system.get_file_info(f"{self.path}/_STARTED").is_file:
                raise FraudlangError(
                    f"An executor cannot see the folder {self.path}. Choose a shared one."
                )
            stream = stack.enter_context(self.system.open_output_stream(draft))
            rows = stack.enter_context(parquet_rows(stream, self.columns))
            yield Output(self.path, self.columns.values(), rows).write_batch
        with explain_write_failures(self.path):
            self.system.move(draft, f"{self.path}/part-{number:05}.parquet")


@dataclass(frozen=True)
class Destination:
    folder: _Folder | None = None
    file: Output | None = None

    def deliver(self, cluster: Cluster, scored: RDD[ScoredPiece]) -> Summary:
        results = scored.map(partial(_finish, folder=self.folder, packed=bool(self.file)))
        if self.file:
            # Or the driver, which takes one piece at a time, would keep one executor busy.
            cluster.keep(results)
        tallies = cluster.collect("Scoring", results.keys())
        if self.file:
            for done, (_, packed) in enumerate(results.toLocalIterator(prefetchPartitions=True)):
                advance("Writing", done / len(tallies))
                for batch in pa.ipc.open_stream(packed) if packed else ():
                    self.file.write_batch(batch)
        return Summary().add(*tallies)


@contextmanager
def open_destination(
    file: str | Path, output: str | Path | None, columns: Mapping[str, type], as_json: bool = False
) -> Iterator[Destination]:
    if not output:
        yield Destination()
        return
    refuse_inside(file, output)
    if not (is_url(output) or str(output).endswith("/") or Path(output).expanduser().is_dir()):
        with open_output(output, columns, as_json=as_json) as written:
            yield Destination(file=written)
        return
    system, path = locate(output)
    with explain_write_failures(output):
        system.create_dir(path)
        if system.get_file_info(fs.FileSelector(path)):
            raise FraudlangError(f"The folder {output} is not empty. Empty it, or name a new one.")
        system.open_output_stream(f"{path}/_STARTED").close()
    try:
        yield Destination(folder=_Folder(system, path, columns))
    except BaseException:
        # Some of the rows could pass for all of them.
        with suppress(OSError):
            for found in system.get_file_info(fs.FileSelector(path)):
                if found.base_name.startswith(("part-", ".part-", "_STARTED")):
                    system.delete_file(found.path)
        raise
    with explain_write_failures(output):
        system.move(f"{path}/_STARTED", f"{path}/_SUCCESS")


def refuse_inside(file: str | Path, output: str | Path | None) -> None:
    if not output or "-" in (str(file), str(output)):
        return
    if f"{locate(output)[1]}/".startswith(f"{locate(file)[1]}/"):
        raise FraudlangError(f"--output {output} would be in or over the input. Choose another.")


def _finish(scored: ScoredPiece, folder: _Folder | None, packed: bool) -> tuple[Summary, bytes]:
    number, batches = scored
    tally, sink = Summary(), pa.BufferOutputStream()
    with ExitStack() as stack:
        write = stack.enter_context(folder.part(number)) if folder else None
        for result in batches:
            tally.add(Summary.of(result))
            batch = result.output
            if packed and not write:
                options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
                stream = pa.ipc.new_stream(sink, batch.schema, options=options)
                write = stack.enter_context(stream).write_batch
            if write:
                write(batch)
    return tally, sink.getvalue().to_pybytes()
