#pragma once

#include <deque>
#include <functional>
#include <string>

#include "models/compute.h"
#include "models/kernels/matrix.h"

namespace gourmet {

class Parameters;

struct Initial {
  enum class Kind { zeros, ones, uniform, identity, mean };
  Kind kind = Kind::zeros;
  /// Of the uniform distribution.
  double bound = 0;
};

/// A learned tensor. It is no autograd leaf: backward passes add to `gradient` in place, inside the matrix product.
struct Parameter : Matrix {
  std::string name;
  std::vector<int64_t> shape;
  Initial initial;
  /// A hidden matrix: Muon updates it whole, weight decay applies, and int8 decoding quantises it.
  bool hidden = false;
  /// The rows from here on belong to one language each; -1 if none do.
  int64_t first_language_row = -1;
  /// It is not updated, and backward passes may leave its gradient out.
  bool frozen = false;

  Parameters* owner = nullptr;
  /// Its place in the flat buffers.
  int64_t offset = 0;
  /// Always fp32. Undefined unless the parameters are trainable.
  Tensor gradient;
  /// Uses in the forward pass whose backward pass is still to come.
  mutable int pending_uses = 0;

  int64_t size() const { return c10::multiply_integers(shape); }
};

/// All the parameters of a model, as views of one flat buffer, so that ranks can exchange them in large pieces.
/// The buffer holds the hidden matrices last, in the order declared, which is that of the forward pass.
class Parameters {
 public:
  /// Each parameter starts at a multiple of this many elements, with zeros between.
  static constexpr int64_t kAlignment = 64;

  Parameters();
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  /// The result stays where it is, and gets its tensors from `allocate`.
  Parameter& declare(std::string name, std::vector<int64_t> shape, Initial initial);
  void allocate(const Compute& compute);
  void allocate_gradients();
  /// Values depend on the seed and the parameter's name only.
  void initialize(int64_t seed);
  /// Call before a forward pass: an earlier one may have failed before its backward pass.
  void forget_uses() const;
  /// Call after the values of a quantised model change.
  void refresh();

  /// Freezes these, and thaws the others.
  void freeze(const std::vector<const Parameter*>& chosen);

  /// Differs from that of every other set of parameters that this process has had, and with what is frozen.
  int64_t identity() const { return identity_; }
  const Compute& compute() const { return compute_; }
  const Tensor& values() const { return values_; }
  const Tensor& gradients() const { return gradients_; }
  /// In the order of the flat buffers.
  const std::vector<Parameter*>& all() const { return ordered_; }
  /// Null if there is none of that name.
  const Parameter* find(std::string_view name) const;
  int64_t count() const;

  /// Called in a backward pass as soon as a parameter's gradient is complete.
  std::function<void(const Parameter&)> on_gradient;

 private:
  int64_t identity_;
  std::deque<Parameter> declared_;
  std::vector<Parameter*> ordered_;
  Compute compute_;
  Tensor values_;
  Tensor gradients_;
};

}  // namespace gourmet
