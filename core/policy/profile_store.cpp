#include "core/policy/profile_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/policy/profile_fields.h"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int profileVersion = 1;
constexpr std::string_view profileEnding = ".json";
constexpr size_t maxProfiles = 1000;

const std::vector<std::pair<std::string, std::string_view>> builtInProfiles = {
#include "built_in_profiles.inc"
};

Result<std::string> textOfSetting(const std::string &key, const Json &value)
{
    const Failure unfit =
        fail(ErrorKind::Invalid, printable(key) + ": It must be text, a number, true, false, or a list of strings.");
    if (value.is_string())
        return value.get<std::string>();
    if (value.is_number() || value.is_boolean())
        return toJsonText(value);
    if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string))
        return unfit;
    return joined(JsonView(value).texts(), "\n");
}

Result<Profile> profileOf(const std::string &name, const Json &document)
{
    if (const std::optional<std::string> key = repeatedKeyIn(document))
        return fail(ErrorKind::Invalid, "“" + printable(*key) + "” is given twice.");
    Profile profile{name};
    for (const auto &[key, value] : document.items()) {
        if (lowercase(trimmed(key)) != "version")
            SP_TRY(setProfileField(profile, key, SP_TRY(textOfSetting(key, value))));
    }
    SP_TRY(checkProfile(profile));
    return profile;
}

} // namespace

ProfileStore::ProfileStore(const std::string &settingsFolder)
    : m_folder(path::join(settingsFolder, "profiles"))
{}

std::string ProfileStore::fileOf(const std::string &name) const
{
    return path::join(m_folder, name + std::string(profileEnding));
}

std::vector<ProfileStore::Entry> ProfileStore::list() const
{
    std::vector<Entry> entries;
    entries.reserve(builtInProfiles.size());
    for (const auto &[name, text] : builtInProfiles)
        entries.push_back({name, load(name), true, fileExists(fileOf(name))});
    std::vector<std::string> files = namesIn(m_folder, maxProfiles).value_or(std::vector<std::string>());
    std::ranges::sort(files);
    for (const std::string &file : files) {
        const std::string name = file.substr(0, file.rfind('.'));
        if (file.ends_with(profileEnding) && !file.starts_with('.')
            && std::ranges::count(entries, name, &Entry::name) == 0)
            entries.push_back({name, load(name), false, true});
    }
    return entries;
}

Result<Profile> ProfileStore::load(std::string_view typed) const
{
    std::string name(trimmed(typed));
    SP_TRY(checkName(name));
    if (!fileExists(fileOf(name)))
        name = lowercase(name);
    const Result<Json> document = readDocument(fileOf(name), profileVersion);
    if (!failedWith(document, ErrorKind::NotFound)) {
        Result<Profile> profile = profileOf(name, SP_TRY(document));
        if (!profile)
            profile.error().message = fmt::format("In {}, {}", printable(fileOf(name)), profile.error().message);
        return profile;
    }
    for (const auto &[builtIn, text] : builtInProfiles) {
        if (builtIn == name)
            return profileFromJson(name, text);
    }
    return fail(ErrorKind::NotFound, "There is no profile named “" + name + "”.", {},
                "“sandpiperctl profile ls” lists them.");
}

Result<void> ProfileStore::save(const Profile &profile, const std::optional<Profile> &seen, const Call &call) const
{
    SP_TRY(checkName(profile.name));
    SP_TRY(checkProfile(profile));
    SP_TRY(makePrivateFolder(m_folder));
    const Descriptor lock = SP_TRY(lockFile(path::join(m_folder, ".lock"), call.within(10s)));
    if (const Result<Profile> stored = load(profile.name);
        !failedWith(stored, ErrorKind::NotFound) && SP_TRY(stored) != seen)
        return fail(ErrorKind::Conflict, seen
                                             ? "The profile's file has changed since it was read, so nothing was saved."
                                             : "There is already a profile named “" + stored->name + "”.");
    return savePrivateFile(fileOf(profile.name), profileAsJson(profile));
}

Result<void> ProfileStore::remove(const std::string &name) const
{
    if (!path::isPlainName(name) || !fileExists(fileOf(name)))
        return fail(ErrorKind::NotFound, "There is no file for a profile named “" + printable(name) + "”.");
    if (unlink(fileOf(name).c_str()) != 0)
        return failSystem("Could not delete " + printable(fileOf(name)), errno);
    return {};
}

std::string profileAsJson(const Profile &profile)
{
    nlohmann::ordered_json document = {{"version", profileVersion}};
    for (const ProfileField &field : profileFields()) {
        auto &value = document[std::string(field.key)];
        if (field.kind == ProfileField::List)
            value = split(field.get(profile), '\n');
        else if (field.kind == ProfileField::Flag)
            value = field.get(profile) == "true";
        else
            value = field.get(profile);
    }
    return document.dump(2) + "\n";
}

Result<Profile> profileFromJson(const std::string &name, std::string_view text)
{
    return profileOf(name, SP_TRY(parseJsonStrictly(text)));
}

} // namespace sandpiper
