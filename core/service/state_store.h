#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"
#include "core/base/system/descriptor.h"
#include "core/store/database.h"

#include <mutex>

namespace sandpiper::service {

/// Stored by number: add to the end only.
enum class Stage {
    Opening, ///< Its sandbox may or may not exist.
    Running,
    Hibernated,
    Closed, ///< Remembered for as long as a workspace or a container of its own is left.
};

struct SessionRecord
{
    std::string id;
    std::string runtime;
    std::string tenant;
    std::string token;
    std::string sandboxName; ///< Empty for a closed session whose sandbox has been removed.
    Stage stage = Stage::Opening;
    Timestamp createdAt;
    Timestamp lastActive; ///< When it fell asleep or was closed, if it has been.
    std::int64_t lastEvent = 0;
    std::optional<Milliseconds> idleAllowed; ///< What the policy gave when its sandbox started.
};

/// Stores what a service needs to continue after a restart, in a folder that only one service may use at a time. Every
/// change is on disk when its call returns. Safe to use from any thread.
class StateStore
{
public:
    [[nodiscard]] static Result<std::unique_ptr<StateStore>> open(const std::string &folder);

    /// Use open().
    StateStore(Descriptor lock, std::unique_ptr<Database> database, std::string instance);

    /// Returns the id that distinguishes this service's sandboxes from another's.
    [[nodiscard]] const std::string &instance() const { return m_instance; }

    enum class Which { Open, Closed };
    [[nodiscard]] Result<std::vector<SessionRecord>> sessions(Which which);
    [[nodiscard]] Result<std::optional<SessionRecord>> session(const std::string &id);
    [[nodiscard]] Result<void> put(const SessionRecord &record);
    [[nodiscard]] Result<void> noteUse(const SessionRecord &record);
    [[nodiscard]] Result<void> forget(const std::string &id);

    /// Returns the named value, or an empty string if there is none.
    [[nodiscard]] Result<std::string> value(const std::string &name);
    [[nodiscard]] Result<void> setValue(const std::string &name, const std::string &text);

private:
    [[nodiscard]] Result<std::vector<SessionRecord>> select(const std::string &condition, const SqlValue &parameter);

    Descriptor m_lock;
    std::mutex m_mutex;
    std::unique_ptr<Database> m_database;
    std::string m_instance;
};

} // namespace sandpiper::service
