#include "core/gate/host_cleaner.h"

#include "core/base/text.h"
#include "core/gate/session_handle.h"
#include "core/policy/runtime_store.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {

HostCleaner::HostCleaner(std::shared_ptr<HostHandle> host, Result<Housekeeping *> housekeeping, CleaningRules rules)
    : m_host(std::move(host))
    , m_housekeeping(std::move(housekeeping))
    , m_rules(std::move(rules))
{}

Result<Housekeeping *> HostCleaner::housekeeping() const
{
    if (Housekeeping *found = SP_TRY(m_housekeeping))
        return found;
    return fail(ErrorKind::Unsupported, m_host->name() + " has nothing that Sandpiper cleans up.", {},
                "Only container engines, services and the built-in host can be cleaned up.");
}

Result<std::vector<Leftover>> HostCleaner::find(const Call &call) const
{
    return findBy(m_rules, call);
}

Result<std::vector<Leftover>> HostCleaner::findBy(CleaningRules rules, const Call &call) const
{
    for (const RuntimeStore::Entry &entry : SP_TRY(RuntimeStore(m_host->folders().settings).list()))
        rules.runtimes.push_back(entry.runtime);
    std::vector<Leftover> found = SP_TRY(SP_TRY(housekeeping())->leftovers(rules, call));
    for (Leftover &leftover : found) {
        if (leftover.session)
            leftover.loss = destructionBy(leftover.removal(), *leftover.session);
    }
    std::ranges::sort(found, {}, [](const Leftover &one) { return std::tie(one.kind, one.name); });
    return found;
}

Result<std::vector<Result<void>>> HostCleaner::remove(const std::vector<Leftover> &chosen, const Call &call) const
{
    SP_TRY(m_host->checkWritable());
    CleaningRules quick = m_rules;
    quick.measuresDisk = false;
    const std::vector<Leftover> present = SP_TRY(findBy(quick, call));
    std::vector<Result<void>> outcomes;
    for (const Leftover &wanted : chosen) {
        const auto still = std::ranges::find(present, wanted.id, &Leftover::id);
        outcomes.push_back(still == present.end()
                               ? fail(ErrorKind::Conflict, "It has changed since it was listed, so it was skipped.")
                               : removeOne(*still, call));
        call.report(outcomes.size());
    }
    return outcomes;
}

Result<void> HostCleaner::removeOne(const Leftover &leftover, const Call &call) const
{
    SP_TRY(call.check());
    if (const std::optional<Capacity> capacity = leftover.session ? SP_TRY(m_host->capacity(call)) : std::nullopt) {
        // Tidying up must not cost a session that is in use its place.
        const Eviction eviction =
            evictionBy(leftover.removal(), *leftover.session, *capacity, SP_TRY(m_host->list(call)));
        if (!eviction.text().empty())
            return fail(ErrorKind::Conflict,
                        "It was skipped, because purging it needs a free slot. " + eviction.text());
    }
    if (leftover.session)
        return SP_TRY(m_host->open(*leftover.session))->change(leftover.removal(), call.quietly());
    Housekeeping *backend = SP_TRY(housekeeping());
    return m_host->change("Clean up " + leftover.name, [&] { return backend->discard(leftover, call.quietly()); });
}

std::string tallyOf(const std::vector<Leftover> &leftovers)
{
    std::uint64_t bytes = 0;
    for (const Leftover &leftover : leftovers)
        bytes += leftover.bytes.value_or(0);
    const bool isAllKnown = std::ranges::all_of(leftovers, [](const Leftover &one) { return one.bytes.has_value(); });
    return fmt::format("{}, holding {}{}", counted(leftovers.size(), "leftover"), isAllKnown ? "" : "at least ",
                       formatSize(bytes));
}

} // namespace sandpiper
