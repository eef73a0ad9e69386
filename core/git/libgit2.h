#pragma once

// Include this from source files only, so that libgit2's header stays out of ours.

#include "core/git/object_store.h"

#include <git2.h>

#include <algorithm>
#include <memory>

namespace sandpiper {

/// Owns what a libgit2 function has made.
template <typename T>
using Libgit2Pointer = std::unique_ptr<T, void (*)(T *)>;

/// Calls a libgit2 function whose first parameter receives the new object. Returns null if it fails.
template <typename T, typename... Parameters, typename... Arguments>
[[nodiscard]] Libgit2Pointer<T> makeLibgit2(int (*make)(T **, Parameters...), void (*release)(T *),
                                            Arguments... arguments)
{
    prepareLibgit2();
    T *made = nullptr;
    return {make(&made, arguments...) == 0 ? made : nullptr, release};
}

[[nodiscard]] inline git_oid toLibgit2(const ObjectId &id)
{
    git_oid raw = {};
    std::ranges::copy(id, raw.id);
    return raw;
}

[[nodiscard]] inline ObjectId fromLibgit2(const git_oid &raw)
{
    ObjectId id;
    std::copy_n(raw.id, id.size(), id.begin());
    return id;
}

} // namespace sandpiper
