#pragma once

#include "models/tensor.h"

namespace gourmet {

/// A learned tensor with Adagrad's state (Duchi et al. 2011), for the small models of word vectors.
class Learned {
 public:
  Learned(Tensor start, double rate) : value_(std::move(start)), squares_(at::zeros_like(value_)), rate_(rate) {}

  const Tensor& value() const { return value_; }
  /// All of it, or these distinct rows, as a leaf of autograd.
  const Tensor& use(const Tensor& rows = {}) {
    rows_ = rows;
    return leaf_ = (rows.defined() ? value_.index_select(0, rows) : value_.detach()).set_requires_grad(true);
  }
  /// By the gradient of what was last used.
  void step() {
    const Tensor gradient = leaf_.grad();
    if (!rows_.defined())
      return void(value_.addcdiv_(gradient, squares_.addcmul_(gradient, gradient).sqrt().add_(1e-8), -rate_));
    const Tensor squares = squares_.index_select(0, rows_).addcmul_(gradient, gradient);
    squares_.index_copy_(0, rows_, squares);
    value_.index_add_(0, rows_, gradient.div(squares.sqrt().add_(1e-8)), -rate_);
  }

 private:
  Tensor value_;
  Tensor squares_;
  double rate_;
  Tensor rows_;
  Tensor leaf_;
};

}  // namespace gourmet
