#pragma once

#include "models/checks/op_checks.h"
#include "models/kernels/autograd.h"
#include "models/kernels/rows.h"

namespace gourmet::checks {

/// Holds random tensors twice, for an op and for its reference, and compares what the two make of them.
class Bench {
 public:
  explicit Bench(const Compute& compute) : compute_(compute) {}

  struct Input {
    Tensor actual;
    Tensor exact;
  };
  Input input(at::IntArrayRef shape, double scale = 1);

  struct Weight {
    const Parameter* actual;
    Tensor exact;
  };
  Weight weight(std::vector<int64_t> shape, double scale = 1, bool by_language = false);

  /// Compares the values, then the gradients of all that was made since the last comparison.
  void compare(std::string op, const Tensors& actual, const Tensors& exact);
  /// For results that are already there.
  void report(std::string op, double value, std::optional<double> gradient = {});

  std::vector<OpError> errors;

 private:
  Compute compute_;
  uint64_t seed_ = 0;
  std::vector<Input> inputs_;
  std::deque<Parameters> parameters_;
  std::vector<Weight> weights_;
};

/// Packed sentences, with what a reference needs to know of them.
class Sentences {
 public:
  Sentences(const std::vector<int>& lengths, Staging& staging);

  /// Each row's language: int64.
  Tensor languages() const;
  /// Dropout's factors for columns [first, first + count) of every row.
  Tensor factors(Dropout dropout, int count, int first = 0) const;
  Tensor of(const Tensor& all_rows, int64_t sentence) const {
    return all_rows.narrow(0, rows.sentence_offsets[sentence], rows.length(sentence));
  }

  static constexpr int kLanguages = 4;
  Rows rows;

 private:
  Staging host_{at::kCPU, Layout::plain};
  Rows on_host_;
};

void check_attention(Bench& bench, const Compute& compute, int heads, int head_width);
void check_output_layer(Bench& bench, const Compute& compute, int width);

}  // namespace gourmet::checks
