#include "core/model/sessions/session_traits.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>
#include <deque>

namespace sandpiper {

void SessionTraits::describeStopping(const std::string &consequence, bool losesWork)
{
    action(Ability::Stop).consequence = consequence;
    action(Ability::Stop).needsConsent = losesWork;
    action(Ability::Kill).consequence = "Its programs are ended with no chance to save. " + consequence;
}

void SessionTraits::describeStopping(const std::vector<std::string> &memoryFolders, const std::string &workDir)
{
    if (memoryFolders.empty())
        return;
    // Losing a scratch folder is what stopping means, but losing the work itself needs consent.
    const auto holdsWork = [&workDir](const std::string &folder) { return path::isWithin(workDir, folder); };
    describeStopping("The files in " + printable(joined(memoryFolders, ", "))
                         + " are in memory and are lost; the rest are kept.",
                     std::ranges::any_of(memoryFolders, holdsWork));
}

void SessionTraits::describeRemoval(const std::string &consequence)
{
    action(Ability::Remove).consequence = consequence;
    action(Ability::Purge).consequence = consequence;
}

void SessionTraits::describeRemovalOnStop()
{
    removedOnStop = true;
    for (const Ability stopping : {Ability::Stop, Ability::Kill}) {
        action(stopping).consequence = "It removes itself when it stops. " + action(Ability::Remove).consequence;
        action(stopping).needsConsent = true;
    }
}

void SessionTraits::explainMissing(Abilities missing, std::string reason)
{
    m_reasons.emplace_back(missing, std::move(reason));
}

std::string SessionTraits::whyMissing(Ability ability) const
{
    const auto found = std::ranges::find_if(m_reasons, [ability](const auto &one) { return one.first.has(ability); });
    return found == m_reasons.end() ? std::string() : found->second;
}

SharedTraits::SharedTraits()
{
    static const auto defaults = std::make_shared<const SessionTraits>();
    m_traits = defaults;
}

SharedTraits::SharedTraits(SessionTraits traits)
{
    // A host's thousands of sessions have only a few sets of traits between them.
    constexpr size_t maxRemembered = 8;
    thread_local std::deque<std::shared_ptr<const SessionTraits>> recent;
    const auto same = std::ranges::find_if(recent, [&traits](const auto &known) { return *known == traits; });
    m_traits =
        same != recent.end() ? *same : recent.emplace_front(std::make_shared<const SessionTraits>(std::move(traits)));
    recent.resize(std::min(recent.size(), maxRemembered));
}

bool SharedTraits::operator==(const SharedTraits &other) const
{
    return m_traits == other.m_traits || *m_traits == *other.m_traits;
}

} // namespace sandpiper
