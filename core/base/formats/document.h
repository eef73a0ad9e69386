#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/base/units.h"

/// Versioned JSON files that Sandpiper stores and people may edit.
namespace sandpiper {

/// Parses a JSON object in UTF-8 or UTF-16 and with or without a byte order mark. Refuses a duplicate key.
[[nodiscard]] Result<Json> readJsonFile(const std::string &file, size_t limit = mebibyte);
/// Does the same for bytes that have been read already. `file` names them in errors.
[[nodiscard]] Result<Json> parseJsonFile(const std::string &bytes, const std::string &file);

/// Refuses a document whose "version" is missing or above `newestVersion`.
[[nodiscard]] Result<void> checkVersion(const Json &document, const std::string &file, int newestVersion);

/// Reads the file with readJsonFile() and checks it with checkVersion().
[[nodiscard]] Result<Json> readDocument(const std::string &file, int newestVersion);

/// Works like readDocument(), but returns an empty object if the file does not exist.
[[nodiscard]] Result<Json> readDocumentIfAny(const std::string &file, int newestVersion);

/// Reads, changes and saves under a lock, so that what another process saves meanwhile is not lost. A file that cannot
/// be read is never written over.
[[nodiscard]] Result<void> editDocument(const std::string &file, int version,
                                        const std::function<Result<void>(Json &)> &change, const Call &call);

/// Returns the first key of `object` that repeats an earlier one, ignoring case and surrounding white space.
[[nodiscard]] std::optional<std::string> repeatedKeyIn(const Json &object);

/// Reads an object that a person wrote. Keys match whatever their case, text is trimmed, and a wrong type or an
/// unknown key is an error that says where it is: a misspelt setting must not pass for an absent one.
class FieldReader
{
public:
    /// `place` names the object in errors: "hosts.json, host 2".
    FieldReader(const Json &object, std::string place);

    [[nodiscard]] std::string text(std::string_view key);
    [[nodiscard]] bool flag(std::string_view key);
    [[nodiscard]] std::vector<Json> list(std::string_view key);
    [[nodiscard]] std::map<std::string, std::string> textMap(std::string_view key);

    /// Reads a map of strings, and converts its keys to lower case.
    [[nodiscard]] std::map<std::string, std::string> lowercaseTextMap(std::string_view key);
    void skip(std::string_view key);

    /// Fails with the first problem met, or on a key that nothing asked for.
    [[nodiscard]] Result<void> finish();

    /// Returns an error about this object.
    [[nodiscard]] Failure refuse(const std::string &problem) const;

private:
    Json take(std::string_view key, Json::value_t type, std::string_view typeInWords);

    Json m_unread;
    std::string m_place;
    std::string m_problem;
};

} // namespace sandpiper
