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

/// PyTorch 2.14 counts a node's owners inside it. The CUDA builds' 2.10 and 2.11 do not.
template <class Op, class Pointer = decltype(torch::autograd::Edge::function)>
Pointer make_node(auto... arguments) {
  if constexpr (std::derived_from<Op, c10::intrusive_ptr_target>) {
    return c10::make_intrusive<Op>(std::move(arguments)...);
  } else {
    return Pointer(new Op(std::move(arguments)...), [](Op* node) { deleteNode(node); });
  }
}

void add_to_graph(const Tensors& inputs, const Tensors& outputs, std::vector<const Parameter*> parameters,
                  BackwardPass backward) {
  if (!at::GradMode::is_enabled()) return;
  const auto node = make_node<FusedOp>(std::move(parameters), std::move(backward));
  node->set_next_edges(torch::autograd::collect_next_edges(inputs));
  torch::autograd::set_history(outputs, node);
}

}  // namespace

void record(const Tensors& inputs, const Tensors& outputs, std::vector<const Parameter*> parameters,
            BackwardPass backward) {
  if (!at::GradMode::is_enabled()) return;
  const auto needs_gradient = [](const Tensor& input) { return input.defined() && input.requires_grad(); };
  const auto learns = [](const Parameter* parameter) { return parameter != nullptr && !parameter->frozen; };
  if (std::ranges::any_of(inputs, needs_gradient) || std::ranges::any_of(parameters, learns))
    add_to_graph(inputs, outputs, std::move(parameters), std::move(backward));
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
  add_to_graph(inputs, outputs, {}, [leaves = detached(inputs), function](const Tensors& d) {
    const at::AutoGradMode gradients(true);
    for (const Tensor& leaf : leaves) {
      if (leaf.defined()) leaf.set_requires_grad(true);
    }
    backpropagate(function(leaves), d);
    Tensors d_inputs;
    for (const Tensor& leaf : leaves) d_inputs.push_back(leaf.defined() ? leaf.grad() : Tensor());
    return d_inputs;
  });
  return outputs;
}

Tensor differentiable(const Parameter& parameter) {
  Tensor value = parameter.value.to(at::kFloat, false, /*copy=*/true);
  record({}, {value}, {&parameter}, [&parameter](const Tensors& d) {
    parameter.gradient.add_(d[0]);
    return Tensors{};
  });
  return value;
}

void backpropagate(const Tensors& outputs, const Tensors& gradients) {
  Tensors used;
  Tensors d_used;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].defined() || !outputs[i].requires_grad() || !gradients[i].defined()) continue;
    used.push_back(outputs[i]);
    d_used.push_back(gradients[i]);
  }
  if (used.empty()) return;
  // On this thread even for a GPU: gradient hooks call MPI and NCCL.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  torch::autograd::backward(used, d_used);
}

Tensor Junction::operator()(const Tensor& value) {
  if (!value.requires_grad()) return value;
  values_.push_back(value);
  return leaves_.emplace_back(value.detach().set_requires_grad(true));
}

void Junction::resume(Tensors outputs, Tensors gradients) {
  for (const Tensor& value : std::exchange(values_, {})) outputs.push_back(value);
  for (const Tensor& leaf : std::exchange(leaves_, {})) gradients.push_back(leaf.grad());
  backpropagate(outputs, gradients);
}

}  // namespace gourmet
