"""Checks that time nothing, and so may share the GPU."""

import re
import shutil

from gpu_checks.session import BUNDLE, CheckError, Row, Session


def _tests(session: Session, name: str, program: str, pattern: str, *wrapper: str) -> list[Row]:
    log = name.replace(" ", "-")
    # The references run on the CPU, where several checks at once would fight for every core.
    command = ["env", "OMP_NUM_THREADS=2", *wrapper, BUNDLE / "tests" / program]
    output = session.run(log, *command, f"--gtest_filter={pattern}")
    passed = output.count("[       OK ]")
    skipped = re.search(r"\[  SKIPPED \] (\d+) test", output)
    result = f"{passed} passed" + (f", {skipped[1]} skipped" if skipped else "")
    return [Row(name, result, "all", passed > 0 and not skipped)]


def kernels(session: Session) -> list[Row]:
    return _tests(session, "kernels and graphs", "models_tests", "*CUDA*") + _tests(
        session, "optimisers", "sharding_tests", "*CUDA*"
    )


def runs(session: Session) -> list[Row]:
    return _tests(session, "resume, CPU and back, memory", "launch_tests", "*CUDA*:-*Nccl*")


def nccl(session: Session) -> list[Row]:
    return _tests(session, "NCCL on two ranks", "launch_tests", "*Nccl*")


def doctor(session: Session) -> list[Row]:
    output = session.run("doctor", "mpirun", "--allow-run-as-root", "-n", 1, "gourmet", "doctor")
    return [Row("doctor", f"{output.count('   ok')} checks ok", "all", "NCCL" in output)]


def _sanitize(session: Session, tool: str, program: str, pattern: str) -> list[Row]:
    if shutil.which("compute-sanitizer") is None:
        raise CheckError("compute-sanitizer is not on PATH")
    # Without the caching allocator, each tensor has bounds of its own.
    wrapper = ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1", "compute-sanitizer", "--tool", tool]
    wrapper += ["--error-exitcode", "1"]
    if tool != "memcheck":
        wrapper += ["--kernel-name", "kns=gourmet"]
    return _tests(session, f"{tool} of {program}", program, pattern, *wrapper)


def memcheck(session: Session) -> list[Row]:
    return _sanitize(session, "memcheck", "models_tests", "*EveryOp*CUDA*") + _sanitize(
        session, "memcheck", "sharding_tests", "*CUDA*"
    )


def racecheck(session: Session) -> list[Row]:
    pattern = "*EveryOp*0_CUDA_BFloat16:*EveryOp*4_CUDA_Float"
    return _sanitize(session, "racecheck", "models_tests", pattern) + _sanitize(
        session, "synccheck", "models_tests", pattern
    )
