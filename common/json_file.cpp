#include "common/json_file.h"

#include <google/protobuf/util/json_util.h>

#include "common/errors.h"
#include "common/files.h"

namespace gourmet {

std::string to_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return json;
}

void read_json_file(const fs::path& path, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(read_file(path), &message, options);
  if (!status.ok()) throw UserError("{} is damaged: {}", path, std::string(status.message()));
}

}  // namespace gourmet
