#pragma once

#include "core/model/hosts/images.h"

namespace sandpiper {

/// Stores the runtimes that come with Sandpiper, and the user's own in runtimes.json. A user's runtime overrides the
/// built-in one of the same name. Making one does no I/O.
class RuntimeStore
{
public:
    struct Entry
    {
        Runtime runtime;
        bool isBuiltIn = false;
        bool isSaved = false;
    };

    explicit RuntimeStore(const std::string &settingsFolder);

    /// Lists the runtimes, with the built-in ones first.
    [[nodiscard]] Result<std::vector<Entry>> list() const;
    [[nodiscard]] Result<Runtime> load(std::string_view name) const;

    /// Saves a runtime. Fails as Conflict unless the stored one still equals `seen`, which is nullopt for a new
    /// runtime.
    [[nodiscard]] Result<void> save(Runtime runtime, const std::optional<Runtime> &seen, const Call &call) const;

    /// Deletes a user's runtime. A built-in runtime reverts to its original description.
    [[nodiscard]] Result<void> remove(const std::string &name, const Call &call) const;

private:
    [[nodiscard]] Result<void> edit(const std::function<Result<void>(std::vector<Runtime> &)> &change,
                                    const Call &call) const;

    std::string m_file;
};

/// Refuses any name in the runtime that could be taken for an option, a path, an address or more than one word.
[[nodiscard]] Result<void> checkRuntime(const Runtime &runtime);
[[nodiscard]] Result<void> checkImageName(const std::string &image);

} // namespace sandpiper
