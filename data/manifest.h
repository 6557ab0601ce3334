#pragma once

#include "common/files.h"
#include "data/split.h"
#include "data/stored.pb.h"
#include "data/vocabulary.h"

namespace gourmet {

/// Version 2 adds monolingual text and imported vocabularies. A corpus with neither is written as version 1.
inline constexpr int kCorpusFormatVersion = 3;
inline constexpr std::string_view kManifestFile = "corpus.json";
inline constexpr std::string_view kVocabularyFile = "vocabulary.pb";
inline constexpr std::string_view kSentencePieceFile = "vocabulary.model";
inline constexpr std::string_view kPairFileEnding = ".h5";

/// Throws a UserError if the folder is no corpus, or if a file is missing or has the wrong size.
stored::CorpusManifest read_manifest(const fs::path& folder);

/// Completes a folder that has the pairs' files with the vocabulary and the manifest.
void write_manifest(const fs::path& folder, const Vocabulary& vocabulary, int max_length,
                    std::vector<stored::CorpusPair> pairs);

/// The second is empty for monolingual text.
std::array<std::string, 2> languages_of(const stored::CorpusPair& pair);

/// An empty one if the pair has no sentences in that split.
const stored::CorpusSplit& split_of(const stored::CorpusPair& pair, Split split);

/// The manifest's entry for a finished file, which is on disk when this returns.
stored::CorpusFile seal_file(const fs::path& path);

/// Throws a UserError if the file's content has changed.
void verify_file(const fs::path& folder, const stored::CorpusFile& file);

std::vector<stored::CorpusFile> files_of(const stored::CorpusManifest& manifest);

[[noreturn]] void refuse_damaged(const fs::path& path, std::string_view fault);

}  // namespace gourmet
