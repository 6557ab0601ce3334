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

/// Its value in fp32, for plain ATen to compute with.
Tensor differentiable(const Parameter& parameter);

/// Runs the backward pass from tensors whose gradients are known. It skips those that are undefined or need none.
void backpropagate(const Tensors& outputs, const Tensors& gradients);

/// Where several backward passes end, so that one can go on from there.
class Junction {
 public:
  /// A leaf with the same value.
  Tensor operator()(const Tensor& value);
  /// Backpropagates what has reached the leaves, together with these.
  void resume(Tensors outputs = {}, Tensors gradients = {});

 private:
  Tensors values_;
  Tensors leaves_;
};

}  // namespace gourmet
