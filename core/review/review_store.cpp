#include "core/review/review_store.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

constexpr int reviewVersion = 1;

std::set<std::string> setIn(JsonView list)
{
    const std::vector<std::string> texts = list.texts();
    return {texts.begin(), texts.end()};
}

/// Returns the keys of a change's names. The first is that of its earliest name, which no later rename changes.
std::vector<std::string> keysOf(const Change &change)
{
    std::vector<std::string> keys = {fingerprint((change.before ? change.before : change.after)->file)};
    if (change.status() == ChangeStatus::Renamed)
        keys.push_back(fingerprint(change.file()));
    return keys;
}

std::string contentsKeyOf(const Change &change)
{
    return !change.before && change.after->contents && change.after->size > 0 ? hexOf(*change.after->contents) : "";
}

Result<void> updateReview(const std::string &file, const Json &fields, const Call &call)
{
    const auto update = [&fields](Json &stored) -> Result<void> {
        stored.update(fields);
        // A larger file could not be read again.
        if (toJsonText(stored, 1).size() > mebibyte - kibibyte)
            return fail(ErrorKind::TooLarge, "The review has more choices and notes than can be saved.");
        return {};
    };
    return editDocument(file, reviewVersion, update, call);
}

} // namespace

bool Choice::takes(const Change &change, bool isOptional) const
{
    if (!leavesOutAny() && m_included.empty())
        return !isOptional;
    if (std::ranges::any_of(keysOf(change), [this](const std::string &key) { return m_leftOut.contains(key); }))
        return false;
    const std::string contents = contentsKeyOf(change);
    const bool hasMoved = !contents.empty() && std::ranges::count(m_leftOut | std::views::values, contents) > 0;
    return (!isOptional && !hasMoved) || includes(change);
}

bool Choice::includes(const Change &change) const
{
    return !m_included.empty() && m_included.contains(keysOf(change).front());
}

std::set<std::string> Choice::hunksLeftOutOf(const Change &change) const
{
    std::set<std::string> hunks;
    for (const std::string &key : m_leftOutHunks.empty() ? std::vector<std::string>() : keysOf(change)) {
        if (const auto found = m_leftOutHunks.find(key); found != m_leftOutHunks.end())
            hunks.insert(found->second.begin(), found->second.end());
    }
    return hunks;
}

size_t Choice::countLostAmong(const std::vector<Change> &changes) const
{
    std::set<std::string> found;
    for (const Change &change : leavesOutAny() ? changes : std::vector<Change>()) {
        std::ranges::move(keysOf(change), std::inserter(found, found.end()));
        found.insert(contentsKeyOf(change));
    }
    found.erase("");
    return std::ranges::count_if(
               m_leftOut, [&](const auto &one) { return !found.contains(one.first) && !found.contains(one.second); })
           + std::ranges::count_if(m_leftOutHunks, [&](const auto &one) { return !found.contains(one.first); });
}

std::string Choice::digest() const
{
    return fingerprint(toJsonText(Json::array({m_leftOut, m_included, m_leftOutHunks})));
}

void Choice::setTaken(const Change &change, bool isOptional, bool isTaken)
{
    const std::vector<std::string> keys = keysOf(change);
    for (const std::string &key : keys) {
        m_leftOut.erase(key);
        m_included.erase(key);
        m_leftOutHunks.erase(key);
    }
    if (isTaken && !takes(change, isOptional))
        m_included.insert(keys.front());
    else if (!isTaken && !isOptional)
        m_leftOut[keys.front()] = contentsKeyOf(change);
}

void Choice::setHunkTaken(const Change &change, const std::string &hunk, bool isTaken)
{
    const std::vector<std::string> keys = keysOf(change);
    for (const std::string &key : keys)
        m_leftOutHunks[key].erase(hunk);
    if (!isTaken)
        m_leftOutHunks[keys.front()].insert(hunk);
    std::erase_if(m_leftOutHunks, [](const auto &one) { return one.second.empty(); });
}

std::string messageOf(std::vector<LineNote> notes)
{
    std::ranges::stable_sort(notes, {}, [](const LineNote &note) { return std::tie(note.file, note.line); });
    std::string message = "I have reviewed your changes. Please see to these notes:\n";
    for (const LineNote &note : notes) {
        message += fmt::format("\n{}:{}{}\n> {}\n", printable(note.file), note.line,
                               note.isDeleted ? " (a line that you removed)" : "", printable(trimmed(note.quote)));
        for (const std::string &line : split(note.text, '\n'))
            message += printable(line) + "\n";
    }
    message.pop_back();
    return message;
}

std::string ReviewMarks::markOf(const Change &change)
{
    const auto digest = [](const TreeItem *item) { return item ? digestOf(*item) : ""; };
    return fingerprint(change.file() + '\0' + digest(change.before) + '\0' + digest(change.after));
}

void ReviewMarks::setViewed(const Change &change, bool isViewed)
{
    std::erase(viewed, markOf(change));
    if (isViewed)
        viewed.push_back(markOf(change));
    if (viewed.size() > maxViewed)
        viewed.erase(viewed.begin());
}

ReviewStore::ReviewStore(const Checkpoints &checkpoints)
    : m_file(checkpoints.file("review.json"))
{}

Result<ReviewMarks> ReviewStore::marks() const
{
    const Json document = SP_TRY(readDocumentIfAny(m_file, reviewVersion));
    const JsonView stored(document);
    ReviewMarks marks{stored["viewed"].texts()};
    marks.choice.m_leftOut = stored["left_out"].textMap();
    marks.choice.m_included = setIn(stored["included"]);
    for (const JsonView file : stored["left_out_hunks"].items())
        marks.choice.m_leftOutHunks[file["file"].text()] = setIn(file["hunks"]);
    for (const JsonView note : stored["notes"].items())
        marks.notes.push_back({decodeBase64(note["file_base64"].text()).value_or(""),
                               static_cast<int>(note["line"].integer().value_or(0)), note["deleted"].isTrue(),
                               note["quote"].text(), note["text"].text()});
    return marks;
}

Result<void> ReviewStore::save(const ReviewMarks &marks, const Call &call) const
{
    Json fields = {{"viewed", marks.viewed},
                   {"left_out", marks.choice.m_leftOut},
                   {"included", marks.choice.m_included},
                   {"left_out_hunks", Json::array()},
                   {"notes", Json::array()}};
    for (const auto &[file, hunks] : marks.choice.m_leftOutHunks)
        fields["left_out_hunks"].push_back({{"file", file}, {"hunks", hunks}});
    for (const LineNote &note : marks.notes)
        fields["notes"].push_back({{"file_base64", encodeBase64(note.file)},
                                   {"line", note.line},
                                   {"deleted", note.isDeleted},
                                   {"quote", note.quote},
                                   {"text", note.text}});
    return updateReview(m_file, fields, call);
}

Result<TakeLog> ReviewStore::takes() const
{
    const Json document = SP_TRY(readDocumentIfAny(m_file, reviewVersion));
    const JsonView stored(document);
    TakeLog log{.digest = stored["taken_digest"].text(), .choice = stored["taken_choice"].text()};
    for (const JsonView take : stored["branches"].items())
        log.branches.push_back({decodeBase64(take["repository_base64"].text()).value_or(""), take["branch"].text(),
                                parseObjectId(take["tip"].text()).value_or(ObjectId()),
                                parseObjectId(take["base"].text()), parseObjectId(take["head"].text())});
    for (const std::string &tip : stored["taken_tips"].texts())
        log.tips.insert(parseObjectId(tip).value_or(ObjectId()));
    return log;
}

Result<void> ReviewStore::save(const TakeLog &takes, const Call &call) const
{
    const auto textOf = [](std::optional<ObjectId> id) { return id ? hexOf(*id) : ""; };
    Json fields = {{"branches", Json::array()},
                   {"taken_tips", Json::array()},
                   {"taken_digest", takes.digest},
                   {"taken_choice", takes.choice}};
    for (const PastTake &take : takes.branches)
        fields["branches"].push_back({{"repository_base64", encodeBase64(take.repository)},
                                      {"branch", take.branch},
                                      {"tip", hexOf(take.tip)},
                                      {"base", textOf(take.base)},
                                      {"head", textOf(take.head)}});
    for (const ObjectId &tip : takes.tips)
        fields["taken_tips"].push_back(hexOf(tip));
    return updateReview(m_file, fields, call);
}

} // namespace sandpiper
