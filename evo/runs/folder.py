"""The files of a run. Reading them executes no code."""

import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from evo.errors import InputError, require_between
from evo.experiment.parsing import parse
from evo.experiment.schema import Experiment
from evo.runs import migration, storage

FORMAT = 2
MANIFEST, LOG, BEST, CHECKPOINT = "run.json", "generations.jsonl", "best.json", "checkpoint.npz"
MOTION, EVALUATION, FINDINGS = "motion.json", "evaluation.json", "findings.json"
FRONT, BOUNDS, FOLLOW_UP = "front.json", "bounds.json", "follow_up.json"
EXPERIMENT, DYNAMICS = "experiment.toml", "dynamics.toml"
RECORDING, REPORT = "recording.json", "report.html"
PLAN, COMPARISON, SWEEP = "plan.json", "comparison.json", "sweep.json"  # in a folder of many runs
Record = dict[str, Any]

_KEYS = {  # what a file must have to be whole
    MANIFEST: ("name", "seed", "experiment", "genes", "terms", "hashes", "versions", "physics"),
    LOG: (
        "generation",
        "phase",
        "rollouts",
        "fitness",
        "objective",
        "terms",
        "leader",
        "diversity",
    ),
    BEST: ("params", "objective", "metrics", "generation"),
    MOTION: ("view", "champion", "charts", "episodes", "leaders", "clips"),
    EVALUATION: ("success", "cells", "generation"),
    FINDINGS: ("rows", "charts"),
    FOLLOW_UP: ("generation", "estimates", "searches", "retuned"),
    RECORDING: ("generation", "file", "recording", "champion", "charts"),
    BOUNDS: ("generation", "nudge", "genes", "untried"),
}


@dataclass(frozen=True)
class RunFolder:
    """A run's folder, finished or not."""

    path: Path

    @cached_property
    def manifest(self) -> Record:
        """What the run is: its experiment, seed and provenance."""
        if (self.path / PLAN).is_file() and not (self.path / MANIFEST).exists():
            runs = sorted(path.parent for path in self.path.glob(f"*/*/{MANIFEST}"))
            example = f", such as {runs[0]}" if runs else ""
            raise InputError(
                f"{self.path} holds many runs. Give one of their folders{example}, or repeat the "
                "`sweep` or `compare` command to continue them."
            )
        if not (self.path / MANIFEST).is_file():
            raise InputError(
                f"{self.path} is not a run: it has no {MANIFEST}. "
                "Give the folder that `run` printed, such as results/cmj."
            )
        version = storage.read_json(self.path / MANIFEST, "format")["format"]
        if version not in range(1, FORMAT + 1):
            raise InputError(
                f"{self.path} has run format {version}, and this evo reads up to {FORMAT}. "
                "Upgrade evo to open it."
            )
        return storage.read_json(self.path / MANIFEST, *_KEYS[MANIFEST])

    @cached_property
    def experiment(self) -> Experiment:
        """The resolved experiment."""
        return parse(
            migration.experiment(self.manifest["experiment"]), f"{self.path / MANIFEST} is damaged"
        )

    def read(self, name: str) -> Record | None:
        """One of the JSON files that a run may not have yet."""
        path = self.path / name
        if not path.exists():
            return None
        record = storage.read_json(path, *_KEYS[name])
        return {MOTION: migration.motion, FINDINGS: migration.findings}.get(name, dict)(record)

    def evaluations(self) -> dict[str, Record]:
        """The present champion's evaluations by their files' stems, the default one first."""
        paths = sorted(
            self.path.glob("evaluation*.json"), key=lambda path: (len(path.name), path.name)
        )
        saved = {path.stem: storage.read_json(path, *_KEYS[EVALUATION]) for path in paths}
        return {
            stem: migration.evaluation(record)
            for stem, record in saved.items()
            if record["generation"] == self.champion()["generation"]
        }

    def about_champion(self, name: str) -> Record | None:
        """One of the JSON files that are about a champion, if it is about the present one."""
        record = self.read(name)
        return record if record and record["generation"] == self.champion()["generation"] else None

    def champion(self) -> Record:
        """The contents of best.json."""
        if champion := self.read(BEST):
            return champion
        raise InputError(f"{self.path} has no champion yet. Continue it with `resume`.")

    def front(self) -> list[Record]:
        """The contents of front.json, or no members for a run without one."""
        path = self.path / FRONT
        return storage.read_json(path, *_KEYS[BEST], listed=True) if path.exists() else []

    def member(self, number: int | None) -> Record:
        """A member of the front by its place in front.json, or for None the champion."""
        if number is None:
            return self.champion()
        if not (front := self.front()):
            cause = (
                "no candidate met its constraints"
                if self.experiment.pareto
                else "it has no `pareto`"
            )
            raise InputError(f"{self.path} has no front, since {cause}. Leave out the member.")
        require_between("member", number, 0, len(front) - 1)
        return front[number]

    def save_honours(self, data: Record, since: int = 0) -> None:
        """Write best.json and front.json from a search's state, if they have news since then."""
        if data["champion"] and data["champion"]["generation"] >= since:
            storage.write_json(self.path / BEST, data["champion"])
        is_new = not since or any(member["generation"] >= since for member in data["front"])
        if self.experiment.pareto and is_new:
            members = [{key: member[key] for key in _KEYS[BEST]} for member in data["front"]]
            storage.write_json(self.path / FRONT, members)

    def generations(self) -> Iterator[Record]:
        """The log's lines, but for a last one that is still being written or was torn."""
        return (line for line, _ in self._log())

    def log(self) -> list[Record]:
        """All of the log's lines, of which there must be one."""
        if lines := list(self.generations()):
            return lines
        raise InputError(f"{self.path} has no generations yet. Wait, or continue it with `resume`.")

    def _log(self) -> Iterator[tuple[Record, int]]:
        """Each whole line, and the offset in bytes at which it ends."""
        if not (self.path / LOG).exists():
            return
        with (self.path / LOG).open("rb") as log:
            for number, text in enumerate(log, 1):
                if not text.strip():
                    continue
                try:
                    line = storage.parse_json(text, f"{log.name}, line {number},", *_KEYS[LOG])
                except InputError:
                    if text.endswith(b"\n"):
                        raise
                    return
                yield migration.log_line(line), log.tell()

    def commit(self, line: Record | None, data: Record, arrays: Mapping[str, Any]) -> None:
        """Log a generation and checkpoint the state after it.

        The checkpoint goes last, so any line that a crash leaves beyond it is dropped by
        `roll_back` and done again.
        """
        if line:
            with storage.writing(self.path / LOG), (self.path / LOG).open("ab") as log:
                log.write(json.dumps(line, allow_nan=False, separators=(",", ":")).encode() + b"\n")
                log.flush()
                os.fsync(log.fileno())
            self.save_honours(data, since=line["generation"])
        header = json.dumps(data).encode()
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, header=np.frombuffer(header, np.uint8), **arrays)
        storage.write_bytes(self.path / CHECKPOINT, buffer.getvalue())

    def checkpoint(self) -> tuple[Record, dict[str, Any]] | None:
        """The last committed state, or None if the run died before it had one."""
        path = self.path / CHECKPOINT
        if not path.exists() and not any(line["generation"] for line in self.generations()):
            return None
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            return migration.checkpoint(json.loads(arrays.pop("header").tobytes()), arrays)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is missing or damaged ({error}). Restore it from a copy, or start a "
                f"new run from this one's champion with --set start.run={self.path}."
            ) from None

    def roll_back(self, generations: int) -> None:
        """Cut the log to the generations that a checkpoint vouches for.

        They are counted as lines, since git or an editor may have changed the line ends.
        """
        kept = [(line["generation"], end) for line, end in islice(self._log(), generations)]
        if [generation for generation, _ in kept] != list(range(generations)):
            raise InputError(
                f"{self.path / LOG} is damaged: lines are missing. Restore it from a copy."
            )
        end = kept[-1][1] if kept else 0
        with storage.writing(self.path / LOG), (self.path / LOG).open("a+b") as log:
            log.truncate(end)
            log.seek(max(0, end - 1))
            if log.read(1) not in b"\n":
                log.write(b"\n")
