#!/usr/bin/env python3
"""Hunts in old releases of spirv-opt, and counts the causes that the current release has fixed.

    benches/history.py hunt PROGRAM FOLDER [--time 10m] [--jobs 1] [--seed 1] [--release 2025.1]
    benches/history.py count FOLDER... [--release 2025.1] [--list]

PROGRAM is any build of spirv-morph. Run again, a hunt adds to its folder. Releases are installed into .tools/history.

The count takes from a hunt only each stored case's module, inputs and options, and none of its grouping. It runs the
case again, finds the pass at fault, and runs that pass in each later release. Two cases have one cause if they pass
from the same release on, and have the same pass, verdict and message. A wrong fold has no message, so two of those
must fold an operation in common instead. One bug may have several messages, so "at least" leaves messages out.

One build judges every result, whichever has hunted: the one that SPIRV_MORPH names, or else this checkout's.
"""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))
from trials import ROOT, CannotTell, Kind, Verdict, compile_with, judge, need, run, succeed, validate

RELEASES = ["2023.1", "2023.2", "2024.3", "2025.1", "2025.4", "2025.5", "2026.1", "2026.2", "2026.3", "2026.4"]
HUNTED = ["2023.1", "2025.1", "2026.2"]
CURRENT = RELEASES[-1]
# The others come from conda-forge.
IN_DEBIAN_12 = {"2023.1": "spirv-tools=2023.1-2"}
# Many passes share this one's rules, so it is blamed for whatever it shows too.
FOLDING_PASS = "simplify-instructions"
# A fold takes these away with the operation that it gets wrong.
PLUMBING = {"OpLoad", "OpStore", "OpAccessChain", "OpPhi", "OpCopyObject", "OpLabel", "OpVariable"}


@functools.cache
def installed(release: str) -> Path:
    """The folder that has its `bin`."""
    prefix = ROOT / ".tools/history" / release
    # It is written last, and so shows that all is there.
    mark = prefix / "installed"
    if not mark.exists():
        print(f"installing spirv-tools {release} into {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        if release in IN_DEBIAN_12:
            with tempfile.TemporaryDirectory(dir=prefix.parent) as work:
                succeed(["env", "--chdir", work, "apt-get", "download", IN_DEBIAN_12[release]])
                succeed(["dpkg-deb", "-x", *Path(work).glob("*.deb"), work])
                Path(work, "usr").rename(prefix)
        else:
            source = ["--override-channels", "--channel", "conda-forge", f"spirv-tools={release}"]
            succeed(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *source])
        mark.touch()
    return prefix


def optimiser(release: str) -> Path:
    return installed(release) / "bin/spirv-opt"


@functools.cache
def known_extensions(release: str) -> set[str]:
    files = [optimiser(release), *installed(release).glob("lib/libSPIRV-Tools*.so")]
    return {name.decode() for file in files for name in re.findall(rb"SPV_\w+", file.read_bytes())}


class Excuse(StrEnum):
    """Why a case does not count."""

    INVALID = "not valid"
    TOO_NEW = "too new for the release"
    PASSES = "did not fail again"
    NOT_FIXED = "not fixed"


@dataclass(frozen=True)
class Case:
    module: Path
    inputs: Path
    env: str
    options: Sequence[str]

    @staticmethod
    def read(record: Path) -> "Case":
        fields, reduced = json.loads(record.read_text()), record.with_name("reduced.spv")
        module = reduced if reduced.exists() else record.with_name("variant.spv")
        inputs = module.with_suffix(".inputs.json")
        inputs = inputs if inputs.exists() else record.with_name("original.inputs.json")
        return Case(module, inputs, fields["target_env"], fields["options"])

    def compile(self, release: str, out: Path, *more: str) -> Verdict:
        out.unlink(missing_ok=True)
        return compile_with(
            [optimiser(release), f"--target-env={self.env}", *more, *self.options, self.module, "-o", out]
        )

    def verdict(self, release: str, work: Path) -> Verdict:
        compiled = self.compile(release, work / "out.spv")
        return compiled if compiled.is_failure else judge(self.module, work / "out.spv", self.inputs, self.env)


@dataclass(frozen=True, order=True)
class Cause:
    fixed_in: str
    culprit: str
    kind: Kind
    message: str
    # For a wrong fold.
    folded: tuple[str, ...]


def disassembly(module: Path) -> str:
    return run(["spirv-dis", "--raw-id", "--no-indent", module]).log


def is_too_new(case: Case, release: str, work: Path) -> bool:
    extensions = set(re.findall(r'OpExtension "(\w+)"', disassembly(case.module)))
    only_read = replace(case, options=[]).compile(release, work / "out.spv")
    return only_read.kind == Kind.REJECTED or not extensions <= known_extensions(release)


def isolate(case: Case, verdict: Verdict, release: str, work: Path) -> tuple[str, Case, Verdict]:
    """The pass from which on the module is bad. If that alone shows it, the case and its verdict are that pass's."""
    log = case.compile(release, work / "out.spv", "--print-all").log
    stages = re.findall(r"^; IR before pass (\S+)\n(.*?)(?=^; IR |\Z)", log, re.MULTILINE | re.DOTALL)
    before, is_bad = work / "before.spv", False
    version = f"spv1.{case.module.read_bytes()[5]}"
    for (name, text), (_, later) in zip(reversed(stages), [("", ""), *reversed(stages)]):
        if is_bad and text == later:
            continue
        # What a failing pass prints comes after the module.
        (work / "before.spvasm").write_text("".join(text.rpartition("OpFunctionEnd")[:2]))
        assembled = run(
            ["spirv-as", "--preserve-numeric-ids", "--target-env", version, work / "before.spvasm", "-o", before]
        )
        is_bad = assembled.status != 0 or judge(case.module, before, case.inputs, case.env).is_failure
        if is_bad:
            continue
        flags = [flag for flag in case.options if flag.partition("=")[0] == f"--{name}"] or [f"--{name}"]
        alone = replace(case, module=before, options=flags[-1:])
        shown = alone.verdict(release, work)
        if not shown.is_failure or "Unknown flag" in shown.log:
            return name, case, verdict
        folding = replace(alone, options=[f"--{FOLDING_PASS}"])
        by_folding = folding.verdict(release, work)
        return (FOLDING_PASS, folding, shown) if symptom(by_folding) == symptom(shown) else (name, alone, shown)
    return "reading", case, verdict


def symptom(verdict: Verdict) -> tuple[Kind, str]:
    """Without what differs from one module to the next."""
    lines = verdict.log.strip().splitlines()
    if verdict.kind in (Kind.WRONG_RESULT, Kind.HANG) or not lines:
        return verdict.kind, ""
    # Memory that is misused may give any signal, or any complaint of the allocator.
    telling = "Assertion|terminate called" if verdict.kind == Kind.CRASH else "error|malformed"
    line = next((line for line in lines if re.search(telling, line)), "")
    return verdict.kind, re.sub(r"^error: (line \d+: )?|'?\d*\[%\w*\]'?|%\w+|`.*`|\b\d+\b", "", line).strip()


def operations(module: Path) -> set[tuple[str, str]]:
    """The result and the name of each instruction in a function that computes something."""
    code = disassembly(module).partition(" OpFunction ")[2]
    found = re.findall(r"^(%\d+) = (?:OpExtInst %\d+ %\d+ )?(\w+)", code, re.MULTILINE)
    return {(result, name) for result, name in found if name not in PLUMBING}


def cause_of(case: Case, release: str, work: Path) -> Cause | Excuse:
    if validate(case.module, case.env).is_failure:
        return Excuse.INVALID
    if is_too_new(case, release, work):
        return Excuse.TOO_NEW
    if not (verdict := case.verdict(release, work)).is_failure:
        return Excuse.PASSES
    culprit, case, verdict = isolate(case, verdict, release, work)

    fixed_in = None
    for later in reversed(RELEASES[RELEASES.index(release) + 1 :]):
        if not case.verdict(later, work).shows_fix_of(verdict.kind):
            break
        fixed_in = later
    if fixed_in is None:
        return Excuse.NOT_FIXED

    folded: set[str] = set()
    if (culprit, verdict.kind) == (FOLDING_PASS, Kind.WRONG_RESULT):
        case.compile(release, work / "out.spv")
        folded = {name for _, name in operations(case.module) - operations(work / "out.spv")}
    return Cause(fixed_in, culprit, *symptom(verdict), tuple(sorted(folded)))


def distinct(causes: Sequence[Cause]) -> list[Cause]:
    """Small cases go first, so that one with many folds does not stand for them all."""
    kept: list[Cause] = []
    for cause in sorted(causes, key=lambda cause: (len(cause.folded) or sys.maxsize, cause)):
        alike = [other for other in kept if replace(other, folded=cause.folded) == cause]
        if not alike or cause.folded and all(set(other.folded).isdisjoint(cause.folded) for other in alike):
            kept.append(cause)
    return sorted(kept)


def count(folders: Sequence[Path], releases: Sequence[str], is_listed: bool) -> None:
    print("release  seconds  variants  findings  cases  fixed cases  causes  at least  wrong results  folder")
    for top in folders:
        hunted = [release for release in releases if (top / release / "summary.json").exists()]
        if not hunted:
            raise CannotTell(f"{top} has no hunt in {' or '.join(releases)}")
        for release in hunted:
            folder = top / release
            # Before version 2 of the format, each finding was its only case.
            records = sorted(folder.glob("cases/*/case.json")) or sorted(folder.glob("findings/*/finding.json"))
            with tempfile.TemporaryDirectory() as work:
                results = {record: cause_of(Case.read(record), release, Path(work)) for record in records}
            fixed = {result: record for record, result in results.items() if isinstance(result, Cause)}
            causes, summary = distinct(list(fixed)), json.loads((folder / "summary.json").read_text())
            excuses = Counter(result for result in results.values() if isinstance(result, Excuse))
            least = len({(cause.fixed_in, cause.culprit, cause.kind) for cause in causes})
            wrong = sum(cause.kind == Kind.WRONG_RESULT for cause in causes)
            print(
                f"{release:7} {summary['seconds']:8.0f} {summary['variants']:9} {summary['findings']:9} {len(records):6}"
                f" {len(records) - excuses.total():12} {len(causes):7} {least:9} {wrong:14}  {top}",
                flush=True,
            )
            if is_listed:
                for cause in causes:
                    detail = cause.message or " ".join(cause.folded)
                    print(
                        f"    {cause.fixed_in}  {cause.culprit}: {cause.kind} {detail:.80}  {fixed[cause].parent.name}"
                    )
                print("".join(f"    {number} {excuse}\n" for excuse, number in sorted(excuses.items())), end="")


def hunt(program: str, folder: Path, releases: Sequence[str], flags: Sequence[str]) -> None:
    for release in releases:
        words = [need(program), "hunt", "--target", str(optimiser(release)), "--out", str(folder / release), *flags]
        if subprocess.run(words).returncode not in (0, 1):
            raise CannotTell(f"the hunt in {release} has failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = parser.add_subparsers(dest="step", required=True)
    hunting, counting = steps.add_parser("hunt"), steps.add_parser("count")
    hunting.add_argument("program")
    hunting.add_argument("folder", type=Path)
    hunting.add_argument("--time", default="10m", help="for each release")
    hunting.add_argument("--jobs", default="1")
    hunting.add_argument("--seed", default="1")
    counting.add_argument("folders", type=Path, nargs="+")
    counting.add_argument("--list", action="store_true", help="name each cause, and say why other cases do not count")
    for step in (hunting, counting):
        step.add_argument("--release", choices=RELEASES[:-1], action="append", help=f"default: {', '.join(HUNTED)}")
    arguments = parser.parse_args()

    # Hunts and counts go by the current validator.
    os.environ["PATH"] = os.pathsep.join([str(installed(CURRENT) / "bin"), *os.get_exec_path()])
    releases = arguments.release or HUNTED
    if arguments.step == "hunt":
        flags = ["--time", arguments.time, "--jobs", arguments.jobs, "--seed", arguments.seed]
        hunt(arguments.program, arguments.folder, releases, flags)
    else:
        count(arguments.folders, releases, arguments.list)


if __name__ == "__main__":
    try:
        main()
    except CannotTell as error:
        print(f"benches/history.py: {error}", file=sys.stderr)
        sys.exit(2)
