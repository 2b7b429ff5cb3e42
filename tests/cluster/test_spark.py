"""bloomgate-spark on two separate executors, beside the same work done by bloomgate alone."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "bloomgate"
SUBMIT = Path(os.environ["SPARK_SUBMIT"])
SUBMITTER = ROOT / "tools" / "filter" / "spark" / "bloomgate-spark"
CLUSTER = "local-cluster[2,1,1024]"
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.files.maxPartitionBytes": "48k",
    "spark.sql.files.openCostInBytes": "0",
    "spark.task.maxFailures": "1",
    # Or a short job could be over before the second executor is there.
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    # These JVMs live for seconds, so the optimising compiler would cost more than it saves.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


def environment(folder):
    env = {**os.environ, "PYTHONPATH": str(SUBMITTER.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    env |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    env |= {"SPARK_LOCAL_DIRS": str(folder), "PATH": f"{PROGRAM.parent}:{SUBMIT.parent}:{os.environ['PATH']}"}
    # conda-forge's Java and Spark are found like this without activating their environment.
    prefix = SUBMIT.parents[1]
    for home in prefix.glob("lib/python3.*/site-packages/pyspark"):
        env |= {"SPARK_HOME": str(home), "JAVA_HOME": str(prefix / "lib" / "jvm")}
        env |= {"PYSPARK_PYTHON": str(prefix / "bin" / "python")}
    return env


def spark(folder, *args, submitter=SUBMITTER, master=CLUSTER):
    settings = [word for item in SETTINGS.items() for word in ("--conf", "=".join(item))]
    command = [submitter, "--master", master, *settings, *args]
    done = subprocess.run(command, cwd=folder, env=environment(folder), timeout=600, check=False, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.returncode, done.stdout


def local(folder, *args):
    return subprocess.run([PROGRAM, "filter", *args], cwd=folder, check=True, capture_output=True).stdout


def parts(folder):
    return [part.read_bytes() for part in sorted(folder.glob("part-*"))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("spark")
    (path / "keywords").write_text("".join(f"Wört{number % 9000}\n" for number in range(12000)), "utf-8")
    local(path, "train", "keywords", "-o", "local.filter")
    return path


def test_the_filter_is_byte_for_byte_the_local_one(folder):
    status, log = spark(folder, "train", "keywords", "-o", (folder / "spark.filter").as_uri())
    assert status == 0, log
    assert "Registered executor" in log and "executor 1" in log.lower()
    assert (folder / "spark.filter").read_bytes() == (folder / "local.filter").read_bytes()


def test_the_records_are_the_local_ones(folder):
    """The first partition lacks the field, the last has no match, and some bytes are not UTF-8."""
    rows = [b"<!-- no field here -->\n"] * 3000
    rows += [b'<row Id="%d" Text="w&#246;rt%d \xff\x00" />\r\n' % (number, number * 7) for number in range(4000)]
    (folder / "records").write_bytes(b"".join(rows))
    status, log = spark(folder, "apply", "local.filter", "records", "--field", "Text", "-o", "kept")
    assert status == 0, log
    wanted = local(folder, "apply", "local.filter", "records", "--field", "Text")
    assert wanted.count(b"\n") == 1286
    assert len(parts(folder / "kept")) > 1
    assert b"".join(parts(folder / "kept")) == wanted


@pytest.fixture(scope="module")
def outcomes(folder):
    """Of the cases that need no separate executors."""
    (folder / "table").write_text("id,text\n" + "".join(f"{n},wört{n * 2}\n" for n in range(6000)), "utf-8")
    (folder / "tables").mkdir()
    (folder / "tables" / "a").write_text("id,text\n1,wört1\nwört2,x\n", "utf-8")
    (folder / "tables" / "b [1] 5%").write_text("text,id\nwört3,3\nx,wört4\n", "utf-8")
    (folder / "objects").write_text('{"text": "x"}\n')
    (folder / "damaged.filter").write_bytes((folder / "local.filter").read_bytes()[:-1])
    # This fails only on the records of one partition, and after it has printed them.
    program = folder / "failing"
    program.write_text(f'#!/bin/sh\n[ "$2" = apply ] || exec "{PROGRAM}" "$@"\n'
                       "awk '{ print } /t8999$/ { status = 2 } END { exit status }'\n")
    program.chmod(0o755)
    jobs = {
        "table": ["local.filter", "table", "--field", "text", "--invert"],
        "tables": ["local.filter", "tables", "--field", "text"],
        "failing": ["local.filter", "keywords", "--program", str(program)],
        "no field": ["local.filter", "objects", "--field", "body"],
        "damaged": ["damaged.filter", "keywords"],
    }
    jobs = {name: ["apply", *arguments, "-o", f"{name}.out"] for name, arguments in jobs.items()}
    script = Path(__file__).with_name("several_jobs.py")
    status, log = spark(folder, script, json.dumps(jobs), submitter=SUBMIT, master="local[2]")
    assert status == 0, log
    return json.loads((folder / "outcomes.json").read_text())


def test_each_part_of_a_table_has_the_header(folder, outcomes):
    assert outcomes["table"][0] == 0, outcomes["table"]
    header, wanted = local(folder, "apply", "local.filter", "table", "--field", "text", "--invert").split(b"\n", 1)
    headers, bodies = zip(*(part.split(b"\n", 1) for part in parts(folder / "table.out")), strict=True)
    assert len(headers) > 1 and set(headers) == {header}
    assert b"".join(bodies) == wanted


def test_each_table_is_read_by_its_own_header(folder, outcomes):
    assert outcomes["tables"][0] == 0, outcomes["tables"]
    filled = [part.decode() for part in parts(folder / "tables.out") if part.count(b"\n") > 1]
    assert filled == ["id,text\n1,wört1\n", "text,id\nwört3,3\n"]


@pytest.mark.parametrize(("name", "status", "reason"), [
    ("failing", 1, "PIPE_FUNCTION_EXITED"),
    ("no field", 2, "no record has the field 'body'"),
    ("damaged", 2, "damaged.filter is damaged"),
])
def test_a_failure_fails_the_job(folder, outcomes, name, status, reason):
    assert outcomes[name][0] == status and reason in outcomes[name][1], outcomes[name]
    assert not (folder / f"{name}.out" / "_SUCCESS").exists()
