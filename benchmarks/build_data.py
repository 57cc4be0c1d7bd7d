"""Build the folder that the benchmarks take as `--data`, from the public sources.

    python benchmarks/build_data.py DIR [--paws FILE] [--source OWNER/NAME=CLONE ...]

It clones each source at a pinned commit, and keeps the rows that the published figures were
measured on. PAWS is in no repository: download PAWS-Wiki Labeled (Final), as
github.com/google-research-datasets/paws describes, and give its dev.tsv as --paws.
Each source has a licence of its own, which benchmarks/data/README.md names.
"""

import argparse
import csv
import importlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import types
from functools import partial
from pathlib import Path

import jsonschema

TAU, PRESIDIO = "sierra-research/tau-bench", "microsoft/presidio-research"
BEGIN, SUMMEDITS = "google/BEGIN-dataset", "salesforce/factualNLG"
BANKING, CLINC = "PolyAI-LDN/task-specific-datasets", "clinc/oos-eval"
BERKELEY = "ShishirPatil/gorilla"
COMMITS = {
    TAU: "59a200c6d575d595120f1cb70fea53cef0632f6b",
    PRESIDIO: "7622dec1e5f7d25dc60b57c28c39f4c4af197018",
    BEGIN: "6e65f0d5a1ed1b9574643a7640ff1678d4e979b5",
    SUMMEDITS: "0da1dfa62c783218d26208c1796d3a2605bec745",
    BANKING: "57ec275d8078af65b7731c2a98be812d844a6d6b",
    CLINC: "828f8093932c8fe6ca7936c3d2e52903b1c523de",
    BERKELEY: "6ea57973c7a6097fd7c5915698c54c17c5b1b6c8",
}
# For each set, a number in hexadecimal whose nth bit says whether the source's nth row is kept.
SAMPLES = Path(__file__).parent / "data" / "samples.json"
CATEGORIES = [
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "live_simple",
    "irrelevance",
]
JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


class Sources:
    """Files of the pinned commits, from the given clones or from new ones in `scratch`."""

    def __init__(self, clones, scratch):
        self.clones, self.scratch = clones, scratch

    def git(self, repository, *arguments):
        if repository not in self.clones:
            self.clones[repository] = clone = self.scratch / repository
            url = f"https://github.com/{repository}"
            subprocess.run(["git", "clone", "--bare", "--filter=blob:none", url, clone], check=True)
        command = ["git", "-C", self.clones[repository], *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    def text(self, repository, path):
        return self.git(repository, "show", f"{COMMITS[repository]}:{path}").decode("utf-8")


def table(text, **dialect):
    return csv.DictReader(io.StringIO(text, newline=""), **dialect)


def transcripts(sources):
    for run in json.loads(sources.text(TAU, "historical_trajectories/gpt-4o-airline.json")):
        said = [message for message in run["traj"] if message["role"] != "system"]
        passed = run["reward"] == 1
        yield {"task_id": run["task_id"], "trial": run["trial"], "passed": passed, "messages": said}


def airline_tools(sources):
    """The schemas exist only as code, so this runs tau-bench's tool modules."""
    archive = sources.git(TAU, "archive", "--prefix=tau_bench/", f"{COMMITS[TAU]}:tau_bench")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(sources.scratch, filter="data")
    # Empty stand-ins for the packages, whose own __init__ files import model SDKs.
    for package in ("tau_bench", "tau_bench.envs", "tau_bench.envs.airline"):
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(sources.scratch.joinpath(*package.split(".")))]
    tools = importlib.import_module("tau_bench.envs.airline.tools").ALL_TOOLS
    return [tool.get_info() for tool in tools]


def pii(sources):
    for row in json.loads(sources.text(PRESIDIO, "data/synth_dataset_v2.json")):
        spans = [
            {"type": s["entity_type"], "start": s["start_position"], "end": s["end_position"]}
            for s in sorted(row["spans"], key=lambda span: span["start_position"])
        ]
        yield {"text": row["full_text"], "spans": spans, "template_id": row["template_id"]}


def begin(sources):
    for split in ("dev", "test"):
        text = sources.text(BEGIN, f"wow/begin_{split}_wow.tsv")
        for row in table(text, delimiter="\t", quoting=csv.QUOTE_NONE):
            grounded = row["begin_label"] == "Fully attributable"
            yield {"source": row["knowledge"], "response": row["response"], "grounded": grounded}


def summedits(domain, sources):
    for row in json.loads(sources.text(SUMMEDITS, f"data/summedits/summedits_{domain}.json")):
        yield {"source": row["doc"], "response": row["summary"], "grounded": row["label"] == 1}


def banking77(sources):
    for row in table(sources.text(BANKING, "banking_data/train.csv")):
        yield {"text": row["text"], "intent": row["category"]}


def clinc(sources):
    for text, intent in json.loads(sources.text(CLINC, "data/data_full.json"))["train"]:
        yield {"text": text, "intent": intent}


def paws(path):
    rows = table(path.read_text("utf-8"), delimiter="\t", quoting=csv.QUOTE_NONE)
    for row in sorted(rows, key=lambda row: int(row["id"])):
        yield {"a": row["sentence1"], "b": row["sentence2"], "same": row["label"] == "1"}


def as_json_schema(schema):
    """Berkeley's schemas name Python's types."""
    schema = dict(schema)
    if schema.get("type") == "any":
        del schema["type"]
    elif "type" in schema:
        schema["type"] = JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        schema["items"] = as_json_schema(schema["items"])
    if "properties" in schema:
        schema["properties"] = {k: as_json_schema(v) for k, v in schema["properties"].items()}
    return schema


def first_accepted(value):
    """Each field lists the values that count as right, with "" or null where it may be left out."""
    if isinstance(value, list):
        return list(map(first_accepted, value))
    if not isinstance(value, dict):
        return value
    listed = {k: v if isinstance(v, list) else [v] for k, v in value.items()}
    given = {k: [one for one in values if one not in ("", None)] for k, values in listed.items()}
    return {k: first_accepted(values[0]) for k, values in given.items() if values}


def tool_calls(sources):
    def rows(name):
        text = sources.text(BERKELEY, f"berkeley-function-call-leaderboard/bfcl_eval/data/{name}")
        return map(json.loads, text.splitlines())

    for category in CATEGORIES:
        name = f"BFCL_v4_{category}.json"
        answers = () if category == "irrelevance" else rows(f"possible_answer/{name}")
        truths = {row["id"]: row["ground_truth"] for row in answers}
        for row in rows(name):
            tools = [{**t, "parameters": as_json_schema(t["parameters"])} for t in row["function"]]
            calls = [expected_call(call, tools) for call in truths.get(row["id"], ())]
            question = row["question"][0][-1]["content"]
            yield {"id": row["id"], "question": question, "tools": tools, "expected_calls": calls}


def expected_call(call, tools):
    [(name, accepted)] = call.items()
    arguments = first_accepted(accepted)
    schema = next(tool["parameters"] for tool in tools if tool["name"] == name)
    valid = jsonschema.Draft202012Validator(schema).is_valid(arguments)
    return {"name": name, "arguments": arguments, "schema_valid": valid}


SETS = {
    "transcripts": transcripts,
    "pii": pii,
    "grounding_begin": begin,
    "grounding_summedits_sales_call": partial(summedits, "sales_call"),
    "grounding_summedits_sales_email": partial(summedits, "sales_email"),
    "utterances_banking77": banking77,
    "utterances_clinc_banking": clinc,
    "tool_calls": tool_calls,
}


def write_rows(folder, name, rows):
    lines = [json.dumps(row) + "\n" for row in rows]
    (folder / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    print(f"{name}.jsonl: {len(lines)} rows")


def build(folder, sources, paws_file):
    sets = {name: list(read(sources)) for name, read in SETS.items()}
    if paws_file:
        sets["paraphrase_paws"] = list(paws(paws_file))
    samples, held_out = json.loads(SAMPLES.read_text("utf-8")), []
    for name, rows in sets.items():
        kept = int(samples[name], 16)
        write_rows(folder, name, (row for n, row in enumerate(rows) if kept >> n & 1))
        if name.startswith("grounding_summedits"):
            held_out += (row for n, row in enumerate(rows) if not kept >> n & 1)
    write_rows(folder, "grounding_summedits_held_out", held_out)
    policy = sources.text(TAU, "tau_bench/envs/airline/wiki.md")
    (folder / "airline_policy.md").write_text(policy, "utf-8")
    (folder / "airline_tools.json").write_text(json.dumps(airline_tools(sources)), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--paws", type=Path, metavar="FILE", help="dev.tsv of PAWS-Wiki")
    parser.add_argument(
        "--source", action="append", default=[], metavar="OWNER/NAME=CLONE", help="a local clone"
    )
    options = parser.parse_args()
    clones = dict(source.partition("=")[::2] for source in options.source)
    if unknown := clones.keys() - COMMITS.keys():
        parser.error(f"{min(unknown)} is no source. They are: {', '.join(COMMITS)}")
    if options.paws and not options.paws.is_file():
        parser.error(f"--paws: {options.paws} is no file")
    options.folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            build(options.folder, Sources(clones, Path(scratch)), options.paws)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(map(str, error.cmd))} failed. Give a full clone with --source.")
    if not options.paws:
        print("paraphrase_paws.jsonl was left out: give --paws.")


if __name__ == "__main__":
    main()
