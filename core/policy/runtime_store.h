#pragma once

#include "core/model/hosts/images.h"

namespace sandpiper {

/// The runtimes that come with Sandpiper, and the user's own in runtimes.json. One there takes the place of a built-in
/// one of its name. Making one does no I/O.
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

    /// The built-in ones first.
    [[nodiscard]] Result<std::vector<Entry>> list() const;
    [[nodiscard]] Result<Runtime> load(std::string_view name) const;

    /// Fails as Conflict unless what has its name is still `seen`, or nothing for a new one.
    [[nodiscard]] Result<void> save(Runtime runtime, const std::optional<Runtime> &seen, const Call &call) const;

    /// A built-in one goes back to how it came.
    [[nodiscard]] Result<void> remove(const std::string &name, const Call &call) const;

private:
    [[nodiscard]] Result<void> edit(const std::function<Result<void>(std::vector<Runtime> &)> &change,
                                    const Call &call) const;

    std::string m_file;
};

/// Refuses any name in it that could be taken for an option, a path, an address or more than one word.
[[nodiscard]] Result<void> checkRuntime(const Runtime &runtime);
[[nodiscard]] Result<void> checkImageName(const std::string &image);

} // namespace sandpiper
