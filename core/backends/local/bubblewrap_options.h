#pragma once

#include "core/base/system/descriptor.h"

#include <vector>

namespace sandpiper::local {

/// Collects bubblewrap's options, and the open files that they name by number.
class BubblewrapOptions
{
public:
    void add(std::initializer_list<std::string> words);

    /// Copies a file into the sandbox. That is quicker than a mount, for which bubblewrap rereads the whole list of
    /// mounts.
    void addCopy(Descriptor file, const std::string &target);
    [[nodiscard]] Result<void> addFile(std::string_view contents, const std::string &target);

    /// Returns the descriptor number of a file that holds the options. On a command line other users could read them,
    /// and systemd-run would expand each $.
    [[nodiscard]] Result<std::string> finish();

    /// Returns the files that bubblewrap must inherit, in this order, after the control socket.
    [[nodiscard]] const std::vector<Descriptor> &files() const { return m_files; }

private:
    std::string keep(Descriptor file);

    std::string m_bytes;
    std::vector<Descriptor> m_files;
};

} // namespace sandpiper::local
