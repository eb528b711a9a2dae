"""Saves an Avro file's records as Rubin's live packets, with alert.avsc beside them."""

import sys
from pathlib import Path

import fastavro

source, folder = map(Path, sys.argv[1:])
folder.mkdir()
with source.open("rb") as file:
    reader = fastavro.reader(file)
    Path("alert.avsc").write_text(reader.metadata["avro.schema"])
    for number, record in enumerate(reader):
        with (folder / str(number)).open("wb") as packet:
            packet.write(b"\0" + (1000).to_bytes(4, "big"))
            fastavro.schemaless_writer(packet, reader.writer_schema, record)
