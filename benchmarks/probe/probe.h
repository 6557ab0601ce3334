#pragma once

#include "worker/run_setup.h"

/// What the benchmarks cannot do through Gourmet's commands. Each prints one JSON object.
namespace gourmet::probe {

struct Load {
  int ranks = 256;
  int pool_workers = 64;
  /// Tokens a second that each pool worker makes.
  double pool_speed = 300'000;
};

/// Plays the ranks and the pool of a run whose coordinator has been started. Ranks take no time for a step.
void load_coordinator(const RunSetup& setup, const Load& load);

/// Reads every sentence of the run's plan, as its ranks would, and counts what the disk was asked for.
void count_reads(const RunSetup& setup);

/// The training sentences that a corpus has kept, by language.
void list_sentences(const Corpus& corpus);

/// Makes the newest checkpoint look as if `step` steps had led to it.
void age_checkpoint(const RunSetup& setup, int64_t step);

}  // namespace gourmet::probe
