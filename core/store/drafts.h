#pragma once

#include "core/base/units.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper {

/// An edit of a session's file that has not been saved there.
struct FileDraft
{
    std::string file;
    std::string original; ///< The file's bytes when the edit began, by which a later change to it is noticed.
    std::string text;     ///< As the editor holds it, in UTF-8.
    std::string encoding; ///< The name of the encoding in which `original` was read. Empty means UTF-8.
};

/// Keeps drafts on this computer, each in a private file, until they are saved or discarded. Making one does no I/O.
class DraftStore
{
public:
    static constexpr size_t maxTextBytes = 8 * mebibyte;
    static constexpr size_t maxPerSession = 100;

    DraftStore(const std::string &dataFolder, const SessionKey &session);

    struct Contents
    {
        std::vector<FileDraft> drafts;
        std::vector<Error> problems; ///< Errors for files that could not be read. Those files are left as they are.
    };

    [[nodiscard]] Contents load() const;
    [[nodiscard]] Result<void> save(const FileDraft &draft) const;
    [[nodiscard]] Result<void> discard(const std::string &file) const;

private:
    [[nodiscard]] std::string locationOf(const std::string &file) const;

    std::string m_folder;
    SessionKey m_session;
};

} // namespace sandpiper
