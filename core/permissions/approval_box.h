#pragma once

#include "core/base/descriptor.h"
#include "core/model/approval.h"
#include "core/permissions/stored_ruleset.h"

namespace sandpiper {

/// Where agents' calls wait: a folder that only its owner can enter, and that no sandbox can have. Each request is a
/// file, locked for as long as its asker lives, and the first answer to be written beside it is the one that holds.
/// Safe to use from any thread and process. Making one does no I/O.
class ApprovalBox final : public Approvals
{
public:
    static constexpr size_t mostForOneSession = 10;

    struct Request
    {
        Approval approval;
        StoredRuleset rules;
        std::vector<std::string> alwaysAllows; ///< The targets for which "always" adds a rule.
    };

    explicit ApprovalBox(const std::string &dataFolder);

    /// Gives the request its id, calls `posted`, and waits. Nothing if it has expired.
    [[nodiscard]] Result<std::optional<Answer>> ask(Request request, const std::function<void()> &posted,
                                                    const Call &call);

    Result<std::vector<Approval>> waiting(const Call &call) override;
    Result<void> answer(const std::string &id, Answer answer, const Call &call) override;

private:
    [[nodiscard]] std::string requestFile(const std::string &id) const;
    [[nodiscard]] std::string answerFile(const std::string &id) const;
    [[nodiscard]] Result<Request> readIfWaiting(const std::string &id) const;
    [[nodiscard]] Result<Descriptor> post(const Request &request, const Call &call);
    void discard(const std::string &id) const;

    std::string m_folder;
};

} // namespace sandpiper
