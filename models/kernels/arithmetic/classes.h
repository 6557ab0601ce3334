#pragma once

#include "models/kernels/arithmetic/scalar.h"

/// Kernels between the embedding table and a stack of several languages' own rows of it.
namespace gourmet::kernels {

/// Which of 32 pieces a language has, and how many it has before them.
struct PieceSet {
  uint32_t members;
  int32_t before;

  /// Among the language's pieces; -1 if it is not one of them.
  GOURMET_ANYWHERE int index_of(int piece) const {
    const uint32_t bit = 1U << (piece % 32);
#ifdef __CUDA_ARCH__
    const int lower = __popc(members & (bit - 1));
#else
    const int lower = __builtin_popcount(members & (bit - 1));
#endif
    return (members & bit) != 0 ? before + lower : -1;
  }
};

/// One language's rows of the stack.
struct ClassRun {
  int32_t language;
  int32_t first;
  int32_t count;
  int32_t listed_at;  // in the list of every language's pieces
};

/// An item is a row of the stack. A negative piece, which pads a language, is the zero vector.
template <class T>
struct GatherClasses {
  const T* table;
  const int32_t* pieces;
  const ClassRun* runs;
  int run_count;
  int width;
  T* stack;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    int low = 0;
    for (int high = run_count; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (runs[middle].first <= row) {
        low = middle;
      } else {
        high = middle;
      }
    }
    const ClassRun run = runs[low];
    if (row >= run.first + run.count) return;
    const int64_t piece = pieces[run.listed_at + row - run.first];
    const T* vector = table + (piece < 0 ? 0 : piece * width);
    const float scale = piece < 0 ? 0 : 1;
    team.each(width, [&](auto i) { put(stack + row * width, i, scale * get(vector, i)); });
  }
};

/// The gradient of GatherClasses. An item is a piece, so no two write the same row.
struct AddClassGradients {
  const float* d_stack;
  const PieceSet* sets;  // [pieces / 32, languages]
  int languages;
  const ClassRun* runs;
  int run_count;
  int width;
  float* d_table;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t piece) const {
    float* total = d_table + piece * width;
    const auto row_in = [&](int run) {
      const int index = sets[piece / 32 * languages + runs[run].language].index_of(static_cast<int>(piece));
      return index < 0 || runs[run].count == 0 ? -1 : runs[run].first + index;
    };
    team.each_found(run_count, row_in, [&](int64_t row) {
      team.each(width, [&](auto i) { put(total, i, get(total, i) + get(d_stack + row * width, i)); });
    });
  }
};

}  // namespace gourmet::kernels
