"""Gives one module to one compiler, and says what went wrong. scripts/recheck-bugs and benches/history.py share this."""

import functools
import os
import resource
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A hang goes by CPU time, so that a busy machine makes none.
CPU_SECONDS = 10
WALL_SECONDS = 300
MEMORY_BYTES = 4 << 30

Words = Sequence[str | Path]


class CannotTell(Exception):
    """Something other than the compiler under test has failed, or is missing."""


class Kind(StrEnum):
    PASSED = "passed"
    NOT_JUDGED = "not judged"
    WRONG_RESULT = "wrong result"
    CRASH = "crash"
    HANG = "hang"
    REJECTED = "rejected"
    INVALID_OUTPUT = "invalid output"
    HUGE_OUTPUT = "huge output"


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    log: str = ""

    @property
    def is_failure(self) -> bool:
        return self.kind not in (Kind.PASSED, Kind.NOT_JUDGED)

    def shows_fix_of(self, failure: Kind) -> bool:
        """A wrong result is gone only if the result was judged."""
        return self.kind == Kind.PASSED if failure == Kind.WRONG_RESULT else not self.is_failure


@dataclass(frozen=True)
class Ran:
    status: int
    log: str


def need(program: str | Path) -> str:
    found = shutil.which(program)
    if found is None:
        raise CannotTell(f"cannot find {program}")
    return found


@functools.cache
def spirv_morph() -> str:
    """The build that SPIRV_MORPH names, or else one of this checkout."""
    if named := os.environ.get("SPIRV_MORPH"):
        return os.path.abspath(need(named))
    if subprocess.run([need("cargo"), "build", "--quiet", "--release"], cwd=ROOT).returncode != 0:
        raise CannotTell("cannot build spirv-morph")
    return need(ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/spirv-morph")


def run(words: Words, *, is_limited: bool = False, env: Mapping[str, str] | None = None) -> Ran:
    command = [need(words[0]), *words[1:]]
    if is_limited:
        limits = f"ulimit -S -t {CPU_SECONDS} && ulimit -v {MEMORY_BYTES >> 10}"
        command = ["sh", "-c", limits + ' && exec "$@"', "sh", *command]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        ended = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "RUST_BACKTRACE": "0", **(env or {})},
            timeout=WALL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise CannotTell(f"{words[0]} has not ended after {WALL_SECONDS} s") from None
    return Ran(ended.returncode, ended.stdout.decode(errors="replace"))


def succeed(words: Words) -> str:
    ran = run(words)
    if ran.status != 0:
        raise CannotTell(f"{words[0]} has failed: {ran.log.strip()}")
    return ran.log


def compile_with(words: Words, own_aborts: Sequence[str] = ()) -> Verdict:
    """`own_aborts` are words that show an abort to be one of the compiler's own errors."""
    ran = run(words, is_limited=True)
    if ran.status == 0:
        return Verdict(Kind.PASSED, ran.log)
    if ran.status in (126, 127):
        raise CannotTell(f"cannot start {words[0]}: {ran.log.strip()}")
    if ran.status == -signal.SIGXCPU:
        return Verdict(Kind.HANG, ran.log)
    if ran.status < 0 and not any(words in ran.log for words in own_aborts):
        return Verdict(Kind.CRASH, f"{ran.log}\n{signal.Signals(-ran.status).name}")
    return Verdict(Kind.CRASH if "panicked at" in ran.log else Kind.REJECTED, ran.log)


def validate(module: Path, env: str) -> Verdict:
    ran = run(["spirv-val", "--target-env", env, module])
    return Verdict(Kind.PASSED if ran.status == 0 else Kind.INVALID_OUTPUT, ran.log)


def compare(original: Path, other: Path, inputs: Path, flags: Words = (), *, is_limited: bool = False) -> Verdict:
    """Inputs that are not there are made up."""
    given: Words = ["--inputs", inputs] if inputs.exists() else []
    ran = run([spirv_morph(), "compare", original, other, *given, *flags], is_limited=is_limited)
    if ran.status not in (0, 1, 3):
        raise CannotTell(f"spirv-morph compare has failed: {ran.log.strip()}")
    log = "".join(line for line in ran.log.splitlines(keepends=True) if not line.startswith("note: "))
    differs = Kind.INVALID_OUTPUT if "malformed" in log else Kind.WRONG_RESULT
    return Verdict({0: Kind.PASSED, 1: differs, 3: Kind.NOT_JUDGED}[ran.status], log)


def judge(original: Path, compiled: Path, inputs: Path, env: str, through: str = "spirv") -> Verdict:
    validity = validate(compiled, env)
    return validity if validity.is_failure else compare(original, compiled, inputs, ["--through", through])
