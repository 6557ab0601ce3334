#pragma once

#include <filesystem>
#include <string>

namespace google::protobuf {
class Message;
}

namespace gourmet {

/// Manifests are Protobuf messages stored as JSON, with the schema's field names.
std::string to_json(const google::protobuf::Message& message);

/// Skips unknown fields, so that the caller can look at the format version of a newer release's file.
void read_json_file(const std::filesystem::path& path, google::protobuf::Message& message);

}  // namespace gourmet
