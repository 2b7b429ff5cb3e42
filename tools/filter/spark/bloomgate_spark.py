"""Trains and applies a bloomgate filter on a Spark cluster. Options for spark-submit go before the command."""

from __future__ import annotations

import argparse
import base64
import os
import re
import shlex
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

# Spark's pipe carries only text, and records need not be UTF-8. So a byte travels as the character of its number.
BYTES_AS_TEXT = "ISO-8859-1"
TO_BYTES = f"iconv -f UTF-8 -t {BYTES_AS_TEXT}"
TO_TEXT = f"iconv -f {BYTES_AS_TEXT} -t UTF-8"
# What may stand before a record's first character: white space and a byte-order mark.
BLANKS = " \t\r\xef\xbb\xbf"


class JobError(Exception):
    """Something that the user can mend."""


def run_program(command: list[str], given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(command, input=given, capture_output=True, check=False)
    except OSError as error:
        raise JobError(f"cannot run {command[0]}: {error.strerror}; install it, or give --program") from error
    if done.returncode:
        raise JobError(done.stderr.decode(errors="replace").strip() or f"{command[0]} gave {done.returncode}")
    return done.stdout


def pipe(records: RDD[str], script: str) -> RDD[str]:
    """Each partition goes through the script, and a failure in any part of it fails the task."""
    command = shlex.join(["bash", "-o", "pipefail", "-c", f"{TO_BYTES} | {script}"])
    # Spark gives the command no environment but this.
    return records.pipe(command, {"PATH": os.environ.get("PATH", os.defpath)}, checkCode=True)


def read_records(spark: SparkSession, paths: list[str]) -> RDD[str]:
    lines = spark.read.text(paths, lineSep="\n").selectExpr("cast(value as binary)")
    return lines.rdd.map(lambda row: bytes(row[0]).decode(BYTES_AS_TEXT))


def write_records(spark: SparkSession, records: RDD[str], path: str) -> None:
    rows = spark.createDataFrame(records.map(lambda text: (text.encode(BYTES_AS_TEXT),)), "value binary")
    rows.selectExpr("cast(value as string)").write.text(path)


class HadoopFile:
    """One file on any file system that Hadoop knows. PySpark reaches those only through its JVM."""

    def __init__(self, spark: SparkSession, name: str) -> None:
        context: Any = spark.sparkContext
        self.make_path = context._jvm.org.apache.hadoop.fs.Path
        self.path = self.make_path(name)
        self.system = self.path.getFileSystem(context._jsc.hadoopConfiguration())
        # The local one would keep checksums beside the file, which go stale when bloomgate itself replaces it.
        if self.system.getScheme() == "file":
            self.system = self.system.getRawFileSystem()

    def read(self, local: Path) -> None:
        if not self.system.isFile(self.path):
            raise JobError(f"{self.path} is not a file; `bloomgate-spark train` makes a filter")
        self.system.copyToLocalFile(False, self.path, self.make_path(local.as_uri()), True)

    def replace(self, local: Path) -> None:
        if self.system.isDirectory(self.path):
            raise JobError(f"{self.path} is a folder; give -o a file")
        draft = self.path.suffix(f".{uuid.uuid4().hex}")
        self.system.copyFromLocalFile(self.make_path(local.as_uri()), draft)
        # HDFS does not rename onto a file that exists.
        if not self.system.rename(draft, self.path):
            self.system.delete(self.path, False)
            if not self.system.rename(draft, self.path):
                raise JobError(f"cannot rename {draft} to {self.path}")


def merge(program: str, first: bytes, second: bytes) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        file.write(first)
        file.flush()
        return run_program([program, "filter", "merge", file.name, "-", "-o", "-"], second)


def train(spark: SparkSession, options: argparse.Namespace, scratch: Path) -> None:
    command = [options.program, "filter", "train", "-", "--tokens", options.tokens, "--fpr", options.fpr]
    # Trying the options here gives their mistakes a plain message.
    run_program([*command, "--count", options.count or "1", "-o", os.devnull])
    records = read_records(spark, options.input)
    count = options.count or max(pipe(records, shlex.join([*command, "--keys"])).distinct().count(), 1)
    command += ["--count", str(count), "-o", "-"]
    if records.getNumPartitions():
        filters = pipe(records, f"{shlex.join(command)} | base64 -w 0").map(base64.b64decode)
        union = filters.treeReduce(partial(merge, options.program))
    else:
        union = run_program(command)
    # Merging the one filter checks it, and warns if it holds more than --count.
    subprocess.run([options.program, "filter", "merge", "-", "-o", scratch / "filter"], input=union, check=True)
    HadoopFile(spark, options.output).replace(scratch / "filter")


def ship_filter(spark: SparkSession, options: argparse.Namespace, scratch: Path) -> str:
    """Sends the filter once to each executor, and returns the path by which tasks find it."""
    local = scratch / f"bloomgate-{uuid.uuid4().hex}.filter"
    HadoopFile(spark, options.filter).read(local)
    try:
        run_program([options.program, "filter", "info", str(local)])
    except JobError as error:
        raise JobError(str(error).replace(str(local), options.filter)) from error
    master = spark.sparkContext.master
    if master == "local" or master.startswith("local["):
        return str(local)
    spark.sparkContext.addFile(local.as_uri())
    return local.name


def with_header(header: str, lines: Iterable[str]) -> Iterable[str]:
    """Makes a partition a CSV file of its own."""
    return chain([header], (line for line in lines if line != header))


def first_lines(rows: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Gives each file's name and its first line that is not blank."""
    found = None
    for name, value in rows:
        if name != found and (line := bytes(value).decode(BYTES_AS_TEXT)).strip(BLANKS):
            found = name
            yield name, line


def files_by_header(spark: SparkSession, options: argparse.Namespace) -> dict[str | None, list[str]]:
    """The files that are not blank, each as a pattern for itself alone. Those that are not CSV have no header."""
    lines = spark.read.text(options.input, lineSep="\n").where("input_file_block_start() = 0")
    starts = lines.selectExpr("input_file_name()", "cast(value as binary)").rdd.mapPartitions(first_lines)
    groups: dict[str | None, list[str]] = {}
    for name, line in sorted(starts.collect()):
        is_csv = options.format == "csv" or (not options.format and line.strip(BLANKS)[0] not in "<{[")
        groups.setdefault(line if is_csv else None, []).append(re.sub(r"([][{}*?\\])", r"\\\1", unquote(name)))
    return groups


def check_field(records: RDD[str], command: list[str], options: argparse.Namespace) -> None:
    """One partition may lack the field, but not all of them. This stops at the first that has it."""
    # Status 1 only means that nothing matched. `cat` takes the input that a failure leaves unread.
    check = f"{{ {shlex.join(command)} >/dev/null; echo $?; cat >/dev/null; }}"
    # With no record at all there would be no complaint, so each partition gets a blank one.
    filled = records.mapPartitions(lambda lines: chain([""], lines))
    if not pipe(filled, check).filter(lambda status: status in ("0", "1")).take(1):
        raise JobError(f"no record has the field '{options.field}'; check the name given to --field")


def read_with_field(spark: SparkSession, command: list[str], options: argparse.Namespace) -> RDD[str]:
    """Files with different headers never share a partition."""
    parts = []
    for header, files in files_by_header(spark, options).items():
        records = read_records(spark, files)
        if header is not None:
            records = records.mapPartitions(partial(with_header, header))
        check_field(records, command, options)
        parts.append(records)
    return spark.sparkContext.union(parts) if parts else read_records(spark, options.input)


def apply(spark: SparkSession, options: argparse.Namespace, scratch: Path) -> None:
    command = [options.program, "filter", "apply", ship_filter(spark, options, scratch)]
    if options.format:
        command += ["--format", options.format]
    if options.field:
        command += ["--field", options.field]
    records = read_with_field(spark, command, options) if options.field else read_records(spark, options.input)
    command += ["--partial", *(["--invert"] if options.invert else [])]
    write_records(spark, pipe(records, f"{shlex.join(command)} | {TO_TEXT}"), options.output)


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bloomgate-spark", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    trainer = commands.add_parser("train", help="build a filter for each partition, and merge them")
    trainer.add_argument("--count", help="how many distinct tokens to make room for; else they are counted")
    trainer.add_argument("--fpr", default="1e-6", help="the false-positive rate for each token (default 1e-6)")
    trainer.add_argument("--tokens", default="words", choices=["words", "addresses", "lines"])
    applier = commands.add_parser("apply", help="keep the records that have a token in the filter")
    applier.add_argument("filter", help="from either `bloomgate-spark train` or `bloomgate filter train`")
    applier.add_argument("--field", help="read only this XML attribute, JSON key or CSV column")
    applier.add_argument("--format", choices=["xml", "json", "csv"], help="where the records do not show it")
    applier.add_argument("--invert", action="store_true", help="keep the other records instead")
    for command, job, output in ((trainer, train, "the filter's file"), (applier, apply, "a new folder")):
        command.add_argument("input", nargs="+", help="files, folders or patterns, on any file system of Hadoop's")
        command.add_argument("-o", "--output", required=True, help=output)
        command.add_argument("--program", default="bloomgate", help="its path, the same on every machine")
        command.set_defaults(job=job)
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> int:
    options = parse_arguments(arguments)
    # Only now, so that --help works without Spark.
    from pyspark.errors import AnalysisException
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as scratch, SparkSession.builder.getOrCreate() as spark:
        try:
            options.job(spark, options, Path(scratch))
        except (JobError, AnalysisException) as error:
            print(f"bloomgate-spark: {error}", file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
