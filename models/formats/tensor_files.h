#pragma once

#include <map>

#include "common/files.h"
#include "models/tensor.h"

namespace gourmet {

using NamedTensors = std::map<std::string, Tensor>;

/// Both readers give views of the mapped file, which keep it open; and leave out all but floating-point tensors.
NamedTensors read_safetensors(const fs::path& path);
void write_safetensors(const fs::path& path, const NamedTensors& tensors, at::ScalarType type);

/// A dictionary of tensors from `torch.save`, in its zip format or the one before. No code in it is run.
NamedTensors read_torch_file(const fs::path& path);

/// A flat tensor over part of a mapped file. Throws std::out_of_range if the file is too short.
Tensor mapped_tensor(const std::shared_ptr<MappedFile>& file, uint64_t offset, uint64_t size, at::ScalarType type);

/// A host tensor's values, one row after another.
void write_values(std::ostream& out, const Tensor& tensor);

/// Throws a UserError if a value does not fit the type.
Tensor narrowed(const Tensor& weights, at::ScalarType type);

}  // namespace gourmet
