#pragma once

#include "core/git/git_objects.h"
#include "core/model/files.h"

#include <map>

/// Reading a git folder as data. Its configuration, hooks and alternates are never looked at, so it may be an agent's.
namespace sandpiper {

/// By full name, such as "HEAD" or "refs/heads/main". A value is an object's id, or "ref: " and another name.
using GitRefs = std::map<std::string, std::string>;

/// Parses a packed-refs file, skipping any line that is not an id and a name.
[[nodiscard]] GitRefs parsePackedRefs(std::string_view text);

/// Returns the refs that hold ids, as the text of a packed-refs file.
[[nodiscard]] std::string packRefs(const GitRefs &refs);

/// Reads one small file of a git folder. A missing file is an empty one.
[[nodiscard]] Result<std::string> readRecordIfAny(Files &files, const std::string &file, const Call &call);

/// Reads HEAD and everything under refs/, whether packed or not.
[[nodiscard]] Result<GitRefs> readGitRefs(Files &files, const std::string &gitFolder, const Call &call);

/// Reads the refs as readGitRefs() does, and adds names of our own for whatever else can hold work: "refs/stashes/ID"
/// for each entry of the stash, and "refs/work-trees/NAME" for the HEAD of each linked work tree.
[[nodiscard]] Result<GitRefs> readAllGitTips(Files &files, const std::string &gitFolder, const Call &call);

/// Resolves a ref, following symbolic refs. Returns nullopt if the name leads to no object.
[[nodiscard]] std::optional<ObjectId> resolveRef(const GitRefs &refs, std::string name);

/// Makes `copyFolder` hold the objects and packs of `objectsFolder`, and nothing else. What is there already is not
/// fetched again.
[[nodiscard]] Result<void> copyGitObjects(Files &files, const std::string &objectsFolder, const std::string &copyFolder,
                                          std::uint64_t maxBytes, const Call &call);

} // namespace sandpiper
