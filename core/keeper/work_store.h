#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/sessions/commands.h"
#include "core/model/sessions/work.h"

namespace sandpiper::keeper {

/// What a terminal showed when its program ended.
struct LastScreen
{
    TerminalSize size;
    std::string transcript; ///< Output that prints it again.
};

/// The folder in Sandpiper's data that says what is being done in one sandbox. The sandbox cannot see it. Safe to use
/// from any thread and process. Making one does no I/O.
class WorkStore
{
public:
    static constexpr int maxTerminals = 64;

    WorkStore(const std::string &dataFolder, const std::string &sessionId);

    /// Returns the work of every sandbox that has any, by session id. What cannot be read is left out.
    [[nodiscard]] static std::map<std::string, Work> loadAll(const std::string &dataFolder);

    /// Returns a number that changes whenever any sandbox's work is saved.
    [[nodiscard]] static std::int64_t revision(const std::string &dataFolder);

    /// Loads the work, which is empty if nothing is stored.
    [[nodiscard]] Result<Work> load() const;

    /// Saves all but the terminals.
    [[nodiscard]] Result<void> save(const Work &work) const;
    [[nodiscard]] Result<void> remove() const;

    /// Returns the path of a file that is to be deleted with the rest.
    [[nodiscard]] std::string file(std::string_view name) const;

    /// Gives a new terminal its number, saves it and returns the socket that its keeper is to listen at.
    [[nodiscard]] Result<Descriptor> addTerminal(KeptTerminal &terminal, const Call &call) const;

    // These two fail once the folder has been removed, and do not bring it back.
    [[nodiscard]] Result<void> saveTerminal(const KeptTerminal &terminal) const;
    [[nodiscard]] Result<void> saveLastScreen(int number, const LastScreen &screen) const;

    [[nodiscard]] Result<LastScreen> loadLastScreen(int number) const;
    void removeTerminal(int number) const;

    /// Connects to a terminal's keeper. Fails if that has ended.
    [[nodiscard]] Result<Descriptor> connect(int number) const;

private:
    [[nodiscard]] Result<std::vector<KeptTerminal>> loadTerminals() const;
    [[nodiscard]] Result<void> replace(const std::string &name, const std::string &contents) const;
    void announceChange() const;

    std::string m_folder;
};

} // namespace sandpiper::keeper
