#include "models/kernels/autograd.h"

#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/functions/utils.h>

namespace gourmet {
namespace {

class FusedOp : public torch::autograd::Node {
 public:
  FusedOp(std::vector<const Parameter*> parameters, BackwardPass backward)
      : parameters_(std::move(parameters)), backward_(std::move(backward)) {
    std::erase(parameters_, nullptr);
    for (const Parameter* parameter : parameters_) ++parameter->pending_uses;
  }

  void release_variables() override { backward_ = nullptr; }

 protected:
  Tensors apply(Tensors&& gradients) override {
    for (Tensor& gradient : gradients) {
      if (gradient.defined()) gradient = gradient.contiguous();
    }
    Tensors result = backward_(gradients);
    for (const Parameter* parameter : parameters_) {
      const auto& notify = parameter->owner->on_gradient;
      if (--parameter->pending_uses == 0 && notify) notify(*parameter);
    }
    return result;
  }

 private:
  std::vector<const Parameter*> parameters_;
  BackwardPass backward_;
};

}  // namespace

void record(const Tensors& inputs, const Tensors& outputs, std::vector<const Parameter*> parameters,
            BackwardPass backward) {
  if (!at::GradMode::is_enabled()) return;
  const std::shared_ptr<FusedOp> node(new FusedOp(std::move(parameters), std::move(backward)),
                                      torch::autograd::deleteNode);
  node->set_next_edges(torch::autograd::collect_next_edges(inputs));
  torch::autograd::set_history(outputs, node);
}

Tensors with_recomputation(const Tensors& inputs, const std::function<Tensors(const Tensors&)>& function) {
  const auto detached = [](Tensors tensors) {
    for (Tensor& tensor : tensors) {
      if (tensor.defined()) tensor = tensor.detach();
    }
    return tensors;
  };
  Tensors outputs;
  {
    const at::NoGradGuard no_gradients;
    outputs = detached(function(inputs));
  }
  record(inputs, outputs, {}, [leaves = detached(inputs), function](const Tensors& d) {
    const at::AutoGradMode gradients(true);
    for (const Tensor& leaf : leaves) {
      if (leaf.defined()) leaf.set_requires_grad(true);
    }
    const Tensors again = function(leaves);
    Tensors used;
    Tensors d_used;
    for (size_t i = 0; i < again.size(); ++i) {
      if (!d[i].defined()) continue;
      used.push_back(again[i]);
      d_used.push_back(d[i]);
    }
    backpropagate(used, d_used);
    Tensors d_inputs;
    for (const Tensor& leaf : leaves) d_inputs.push_back(leaf.defined() ? leaf.grad() : Tensor());
    return d_inputs;
  });
  return outputs;
}

void backpropagate(const Tensors& outputs, const Tensors& gradients) {
  // On this thread even for a GPU: gradient hooks call MPI and NCCL.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  torch::autograd::backward(outputs, gradients);
}

}  // namespace gourmet
