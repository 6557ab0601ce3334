#pragma once

#include "models/objectives/micro_batch.h"

namespace gourmet {

/// Probabilistic back-translation (GoURMET D4.1, section 3.4) raises the bound
///   log p(y) >= E_q(x|y)[log p(y | x)] - KL(q(x | y) || p_LM(x)),
/// where q is the model's other direction. Each sentence y comes with `samples` sources x drawn from q, one pair after
/// another in `forward` and, turned round, in `backward`. This sets the weights of the latter for REINFORCE:
///   reward(x) = log p(y | x) - kl.weight * (log q(x | y) - log p_LM(x)),
/// less the mean reward of y's other samples, times `scale`. The second term is dropped where its mean over the samples
/// is within the free bits. The objective has the language model and the KL term.
void set_advantages(const Transformer& model, std::span<const Example> forward, std::span<Example> backward,
                    int samples, double scale, const Objective& objective, int64_t batch_tokens);

}  // namespace gourmet
