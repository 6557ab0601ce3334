#include "models/formats/tensor_files.h"

#include <ATen/ops/from_blob.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "common/errors.h"

namespace gourmet {
namespace {

const std::map<std::string, at::ScalarType> kSafetensorsTypes{
    {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};

}  // namespace

Tensor mapped_tensor(const std::shared_ptr<MappedFile>& file, uint64_t offset, uint64_t size, at::ScalarType type) {
  const std::string_view bytes = file->bytes().substr(offset);
  if (size > bytes.size() / c10::elementSize(type)) throw std::out_of_range("it ends early");
  return at::from_blob(
      const_cast<char*>(bytes.data()), {static_cast<int64_t>(size)}, [file](void*) {}, at::dtype(type));
}

void write_values(std::ostream& out, const Tensor& tensor) {
  const Tensor flat = tensor.contiguous();
  out.write(static_cast<const char*>(flat.data_ptr()), static_cast<std::streamsize>(flat.nbytes()));
}

Tensor narrowed(const Tensor& weights, at::ScalarType type) {
  Tensor result = weights.to(type);
  if (!std::isfinite(result.sum(at::kFloat).item<float>())) {
    throw UserError("some weights are not finite in this precision; try --precision fp32");
  }
  return result;
}

// The file is the size of a JSON header, that header, and the tensors' bytes.
NamedTensors read_safetensors(const fs::path& path) {
  const auto file = std::make_shared<MappedFile>(path);
  NamedTensors tensors;
  try {
    uint64_t header_size = 0;
    file->bytes().copy(reinterpret_cast<char*>(&header_size), sizeof header_size);
    const std::string_view text = file->bytes().substr(sizeof header_size, header_size);
    const nlohmann::json header = nlohmann::json::parse(text);
    for (const auto& [name, entry] : header.items()) {
      const auto type = kSafetensorsTypes.find(entry.value("dtype", ""));
      if (type == kSafetensorsTypes.end()) continue;
      const std::array<uint64_t, 2> range = entry.at("data_offsets");
      tensors[name] = mapped_tensor(file, sizeof header_size + text.size() + range[0],
                                    (range[1] - range[0]) / c10::elementSize(type->second), type->second)
                          .view(entry.at("shape").get<std::vector<int64_t>>());
    }
  } catch (const std::exception&) {
    throw UserError("{} is truncated, or no safetensors file; download it again (a Git clone needs `git lfs pull`)",
                    path);
  }
  return tensors;
}

void write_safetensors(const fs::path& path, const NamedTensors& tensors, at::ScalarType type) {
  const std::string& type_name =
      std::ranges::find_if(kSafetensorsTypes, [&](const auto& known) { return known.second == type; })->first;
  nlohmann::json header = nlohmann::json::object();
  uint64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const uint64_t begin = std::exchange(end, end + tensor.numel() * c10::elementSize(type));
    header[name] = {{"dtype", type_name}, {"shape", tensor.sizes().vec()}, {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t size = text.size();
  std::ofstream out(path);
  out.write(reinterpret_cast<const char*>(&size), sizeof size) << text;
  for (const auto& [name, tensor] : tensors) write_values(out, narrowed(tensor, type));
  if (!out.flush()) throw UserError("cannot write {}: {}", path, std::strerror(errno));
}

}  // namespace gourmet
