"""The settings that a training peer is free to choose. README.md gives the probes behind them."""

from dataclasses import dataclass

from harness.jobs import Training


@dataclass(frozen=True)
class Tuning:
    micro_batch: int  # Real target tokens in one forward pass, about.
    fill: float  # Real target tokens per token of the peer's batch limit, which may count padding.
    process_per_core: bool = False  # Or else one process with a thread per core.

    def processes(self, job: Training) -> int:
        return job.cores if self.process_per_core else 1

    def accumulation(self, job: Training) -> int:
        """Micro-batches in one step of one process."""
        return max(1, round(job.step_tokens / self.processes(job) / self.micro_batch))

    def batch_limit(self, job: Training) -> int:
        """The limit with which a step holds the job's number of real target tokens."""
        return round(job.step_tokens / self.processes(job) / self.accumulation(job) / self.fill)
