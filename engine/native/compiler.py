"""Compile C++ on first use, into a cache keyed by sources, compiler, flags and CPU."""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pocketzero.engine.native.cache import cached
from pocketzero.engine.native.faults import barrier_of
from pocketzero.engine.native.sources import engine_digest, write_engine_sources
from pocketzero.errors import UserError

HOW_TO_GET_ONE = (
    "Install g++ 11 or clang++ 14 or later, point CXX at one, "
    "or install pocketzero with its [zig] extra."
)

# A C function's return type, then its argument types.
Signatures = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    native: tuple[str, ...]  # The flags that select this machine's CPU.
    macros: str  # What it predefines with them, which names its version and the CPU's features.

    def defines(self, macro: str) -> bool:
        return f"#define {macro} " in self.macros

    @property
    def engine_flags(self) -> list[str]:
        """Return the flags of every build of a game for the host CPU, with all its intrinsics."""
        # With no fused multiplications, a search of fixed size is the same on every CPU.
        flags = [*self.native, "-ffp-contract=off", "-pthread", "-Wno-psabi"]
        if self.defines("__AVX2__"):
            flags.append("-DPOCKETZERO_AVX2")
        return flags


def find_compiler() -> Compiler:
    """Return the compiler that CXX names, or else the first of g++, clang++ and zig."""
    if chosen := os.environ.get("CXX", "").strip():
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        if not shutil.which(command[0]):
            raise UserError(
                f"CXX names the compiler '{chosen}', which is missing. {HOW_TO_GET_ONE}"
            )
    elif found := shutil.which("g++") or shutil.which("clang++"):
        command = [found]
    elif find_spec("ziglang"):
        command = [sys.executable, "-m", "ziglang", "c++"]
    else:
        raise UserError(f"No C++ compiler was found. {HOW_TO_GET_ONE}")
    return _probe(tuple(command))


@cache
def _probe(command: tuple[str, ...]) -> Compiler:
    native = ("-march=native",) if os.uname().machine == "x86_64" else ()
    probe = [*command, "-std=gnu++20", *native, "-dM", "-E", "-x", "c++", "-"]
    done = subprocess.run(probe, input="", capture_output=True, text=True, errors="replace")
    compiler = Compiler(command, native, "\n".join(sorted(done.stdout.splitlines())))
    if done.returncode or not compiler.defines("__cpp_concepts"):
        said = f"\n{done.stderr.strip()}" if done.stderr else ""
        raise UserError(f"'{shlex.join(command)}' cannot compile C++20. {HOW_TO_GET_ONE}{said}")
    return compiler


def build(name: str, source: str, flags: Sequence[str]) -> Path:
    """Compile `source`, which may include the engine's files, and return the cached result."""
    compiler = find_compiler()
    key = "\0".join([source, *flags, *compiler.command, compiler.macros, engine_digest()])
    return cached(name, key, f"compiling {name}", partial(_compile, compiler, name, source, flags))


def _compile(
    compiler: Compiler, name: str, source: str, flags: Sequence[str], output: Path
) -> None:
    engine, unit = output.with_name("engine"), output.with_name("unit.cpp")
    write_engine_sources(engine)
    unit.write_text(source, "utf-8")
    command = [*compiler.command, "-std=gnu++20", *flags, f"-I{engine}"]
    command += [str(unit), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        error = _first_error(done.stderr, str(output.parent)).replace(str(unit), name)
        raise UserError(f"{name} does not compile:\n{error.replace(f'{engine}/', '')}")


def load_library(
    name: str, binding: str, prelude: str, signatures: Signatures, extra: Sequence[str] = ()
) -> ctypes.CDLL:
    """Build one of the C interfaces, after `prelude`, for this CPU, and declare its functions.

    Where the interface runs a game's code, a function raises GameFault if that code throws.
    """
    flags = ["-O3", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", *extra]
    flags += find_compiler().engine_flags
    path = build(name, f'{prelude}\n#include "{binding}.cpp"\n', flags)
    library = ctypes.CDLL(str(path))
    barrier = barrier_of(name, path, library) if hasattr(library, "pz_take_failure") else None
    for symbol, (returns, *takes) in signatures.items():
        function = getattr(library, symbol)
        function.restype = returns
        function.argtypes = takes
        if barrier:
            function.errcheck = barrier.check
    return library


def _first_error(output: str, scratch: str) -> str:
    """Return the first error, after the lines that lead to it from outside the engine.

    A broken contract of bindings/contract.hpp causes many errors, and only its message is shown.
    """
    errors = re.findall(r"error: (.*)", output)
    matches = (re.search(r'Contract: (.*?)"?$', error) for error in errors)
    broken = [found[1] for found in matches if found]
    if broken and "Contract: " in errors[0]:
        return "\n".join(f"{message}." for message in dict.fromkeys(broken))
    lines = [line[: 300 + len(scratch)] for line in output.splitlines()]
    first = next((index for index, line in enumerate(lines) if "error" in line), 0)
    context = [line for line in lines[:first] if scratch not in line]
    return "\n".join([*context[-3:], *lines[first : first + 12]])
