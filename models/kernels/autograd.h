#pragma once

#include <functional>

#include "models/parameters.h"

namespace gourmet {

using Tensors = std::vector<Tensor>;

/// Takes the outputs' gradients, undefined where an output went unused; adds to the gradients of its parameters; and
/// returns those of the inputs. It must hold outputs only as `detach()`ed aliases, or the graph would own itself.
using BackwardPass = std::function<Tensors(const Tensors& gradients)>;

/// Enters a fused op in LibTorch's autograd graph, so that it composes with plain ATen. Does nothing without grad mode,
/// or if the op and all before it are frozen.
void record(const Tensors& inputs, const Tensors& outputs, std::vector<const Parameter*> parameters,
            BackwardPass backward);

/// Returns `function(inputs)`, but keeps only the inputs: the backward pass calls it again, and differentiates that.
/// Tensors may be undefined. Any other tensor that it reads and that needs a gradient must be a leaf.
Tensors with_recomputation(const Tensors& inputs, const std::function<Tensors(const Tensors&)>& function);

/// Runs the backward pass from tensors whose gradients are known.
void backpropagate(const Tensors& outputs, const Tensors& gradients);

}  // namespace gourmet
