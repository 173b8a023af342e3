"""Look for a word wherever it could be kept: in tables, views and files, packed or not."""

import io
import re
import zipfile

import pyarrow as pa

_RELATIONS = """
    select oid::regclass::text, relkind = 'r', array(
        select quote_ident(attname) from pg_attribute
        where attrelid = c.oid and atttypid = 'bytea'::regtype and attnum > 0
    )
    from pg_class c where relnamespace = 'fraudlang'::regnamespace and relkind in ('r', 'v', 'm')
"""


def unpacked(data):
    """Give the text in some bytes, and in the Arrow stream or the archive that they may be."""
    if data.startswith(b"PK\3\4") and zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return " ".join(unpacked(archive.read(name)) for name in archive.namelist())
    text = data.replace(b"\0", b"").decode(errors="replace")  # NumPy has four bytes to a letter
    if data.startswith(b"\xff" * 4) and len(data) > 100:
        for cells in pa.ipc.open_stream(data).read_next_batch().columns:
            text += str(getattr(cells, "dictionary", cells).to_pylist())
    return text


def relations_with(workspace, pattern):
    """Name the tables and views that hold a pattern, and Postgres's statistics if they do."""
    found = set()
    with workspace.store.begin() as connection:
        relations = connection.exec_driver_sql(_RELATIONS).all()
        tables = [name for name, is_table, _ in relations if is_table]
        connection.exec_driver_sql(f"analyze {', '.join(tables)}")
        for name, _, packed in [*relations, ("pg_stats", False, [])]:
            query = f"select 1 from {name} t where t::text ~* %s limit 1"
            if connection.exec_driver_sql(query, (pattern,)).all():
                found.add(name)
            for column in packed:
                cells = connection.exec_driver_sql(f"select {column} from {name}").scalars()
                if any(re.search(pattern, unpacked(bytes(own)), re.I) for own in cells if own):
                    found.add(name)
    return found


def files_with(folder, pattern):
    """Name the files under a folder that hold a pattern."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {file.name for file in files if re.search(pattern, unpacked(file.read_bytes()), re.I)}
