#pragma once

#include "models/kernels/arithmetic/attention.h"
#include "models/kernels/arithmetic/classes.h"
#include "models/kernels/arithmetic/embedding.h"
#include "models/kernels/arithmetic/linear.h"
#include "models/kernels/arithmetic/logits.h"
#include "models/kernels/arithmetic/norm.h"
#include "models/kernels/arithmetic/quantize.h"
#include "models/kernels/arithmetic/weights.h"

// The list from which each device instantiates its loops. A new kernel needs a line here and nothing else.
// clang-format off
#define GOURMET_KERNELS_OF_TYPE(X, T) \
  X(AddNorm<T>)                       \
  X(AddNormBackward<T>)               \
  X(AddBias<T>)                       \
  X(AddBiasBackward<T>)               \
  X(Swish<T>)                         \
  X(Embed<T>)                         \
  X(EmbedBackward<T>)                 \
  X(Attend<T>)                        \
  X(AttendBackward<T>)                \
  X(AttendCached<T>)                  \
  X(RunningMean<T>)                   \
  X(SmoothedCrossEntropy<T>)          \
  X(BestClasses<T>)                   \
  X(SampleClass<T>)                   \
  X(StoreInCache<T>)                  \
  X(GatherClasses<T>)                 \
  X(AdamStep<T>)                      \
  X(NesterovMomentum<T>)              \
  X(AddUpdates<T>)                    \
  X(FillUniform<T>)

#define GOURMET_KERNELS(X)          \
  GOURMET_KERNELS_OF_TYPE(X, float) \
  GOURMET_KERNELS_OF_TYPE(X, Bf16)  \
  X(SumBlocks)                      \
  X(QuantizeWeights)                \
  X(QuantizeInputs)                 \
  X(Dequantize)                     \
  X(AddClassGradients)              \
  X(SumSquares)
// clang-format on
